# Any Debian-based image with Python 3.11 to 3.13 and venv will do.
ARG BASE=python:3.11-slim-bookworm
FROM ${BASE}

RUN python3 -m venv /opt/guestcast
ENV PATH=/opt/guestcast/bin:$PATH

# Dependencies first, so that a change to the source reuses their layer.
COPY requirements.txt /tmp/
RUN pip install --no-cache-dir --no-deps --requirement /tmp/requirements.txt

COPY . /tmp/source
RUN pip install --no-cache-dir --no-deps /tmp/source \
    && rm -r /tmp/source /tmp/requirements.txt \
    && useradd --create-home --uid 1000 guestcast \
    && install --directory --owner guestcast /workspace

USER guestcast
ENV GUESTCAST_WORKSPACE=/workspace
WORKDIR /workspace
VOLUME /workspace
EXPOSE 4200

ENTRYPOINT ["guestcast"]
CMD ["run"]
