-- 400 tables: 60,000 single-row transactions, and an ADD COLUMN after every 600
-- for i from 1 to 400
SET @q = CONCAT('CREATE TABLE t', i, ' (id INT PRIMARY KEY, k INT, c VARCHAR(60), KEY (k))'); PREPARE s FROM @q; EXECUTE s;
-- for i from 1 to 60000
SET @q = CONCAT('INSERT INTO t', 1 + CRC32(i) % 400, ' (id, k, c) VALUES (', CRC32(-i) % 200, ', ', i, ', MD5(', i, ')) ON DUPLICATE KEY UPDATE k = ', i);
PREPARE s FROM @q; EXECUTE s;
IF i % 600 = 0 THEN SET @q = CONCAT('ALTER TABLE t', 1 + CRC32(i * 3) % 400, ' ADD c', i, ' INT'); PREPARE s FROM @q; EXECUTE s; END IF;
