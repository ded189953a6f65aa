-- What a merge needs to know of each booking: the part of the books that it came in (a channel's file, or a
-- page), and the date of the last export that listed it. A report by night also gives the rooms for sale.
ALTER TABLE bookings ADD COLUMN available_rooms DOUBLE;
ALTER TABLE bookings ADD COLUMN part VARCHAR;
ALTER TABLE bookings ADD COLUMN listed_on DATE;
ALTER TABLE merged_bookings ADD COLUMN available_rooms DOUBLE;
ALTER TABLE merged_bookings ADD COLUMN part VARCHAR;
ALTER TABLE merged_bookings ADD COLUMN listed_on DATE;
