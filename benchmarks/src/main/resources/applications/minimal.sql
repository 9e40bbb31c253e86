-- 100,000 transactions of two updates and an insert, with minimal row images
CREATE TABLE counters (id INT PRIMARY KEY, n INT NOT NULL, state VARCHAR(20), note VARCHAR(200) NOT NULL, KEY (n));
INSERT INTO counters SELECT n, 0, 'new', SHA1(n) FROM numbers.upto WHERE n <= 100000;
-- for i from 1 to 100000
SET binlog_row_image = MINIMAL;
SET @any = 1 + CRC32(i) % 100000, @hot = 1 + CRC32(-i) % 1000;
START TRANSACTION;
UPDATE counters SET n = n + 1 WHERE id = @any;
UPDATE counters SET state = i WHERE id = @hot;
INSERT INTO counters (id, n, note) VALUES (100000 + i, 0, 'x');
COMMIT;
