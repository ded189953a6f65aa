# The Prefect server and its worker, on the workspace in ./workspace. See docs/operation.md.
services:
  guestcast:
    build: .
    # Inside the container the server must listen on every address, so it asks for a password.
    command: ["serve", "--host", "0.0.0.0"]
    environment:
      PREFECT_SERVER_API_AUTH_STRING: "admin:${GUESTCAST_PASSWORD:?put a password for the dashboard in .env}"
    env_file:
      # Notification addresses and feeds' credentials.
      - path: .env
        required: false
    ports:
      - "127.0.0.1:4200:4200"
    volumes:
      - ./workspace:/workspace
    init: true
    restart: unless-stopped
    stop_grace_period: 30s
