-- A generated column that TiDB cannot compute needs its values from the binlog, which has only some of them in a partial row image.
-- @before
CREATE TABLE shape (id INT PRIMARY KEY, a INT, n INT, x BIGINT AS (ST_X(POINT(a, 1))) VIRTUAL, y BIGINT AS (ST_Y(POINT(1, a))) STORED);
INSERT INTO shape (id, a) VALUES (1,1),(2,2);
-- @after
ALTER TABLE shape ADD more INT;
UPDATE shape SET a = 5 WHERE id = 1;
SET binlog_row_image = MINIMAL;
UPDATE shape SET n = 1;
UPDATE shape SET a = 6 WHERE id = 2;
INSERT INTO shape (id, a) VALUES (3,3);
