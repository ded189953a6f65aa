-- The version of the features and architecture that the weights belong to. Earlier formats recorded none.
ALTER TABLE models ADD COLUMN version VARCHAR DEFAULT '';

-- flow, stock or ratio. Null until the source's next edition.
ALTER TABLE series ADD COLUMN kind VARCHAR;
