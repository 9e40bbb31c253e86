-- A primary key that fits in latin1 passes 3,072 bytes in utf8mb4, so the target's table has no key. It also gets partial row images.
-- @before
CREATE TABLE link (a VARCHAR(500), b VARCHAR(500), n INT, PRIMARY KEY (a, b)) CHARSET latin1;
INSERT INTO link VALUES ('a','b',1),('a','ä',2),('a','a',3),(REPEAT('é',500),'',4);
-- @after
ALTER TABLE link ADD m INT DEFAULT 7;
SET binlog_row_image = MINIMAL;
UPDATE link SET n = 9 WHERE b = 'ä';
UPDATE link SET b = 'c' WHERE b = 'b';
DELETE FROM link WHERE b = 'a';
INSERT INTO link (a, b) VALUES ('x','y');
