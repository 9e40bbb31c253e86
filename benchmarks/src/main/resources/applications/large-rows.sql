-- 3,000 rows of 100 KB, inserted and then updated twice in a small column
CREATE TABLE files (id INT PRIMARY KEY, state INT NOT NULL, content MEDIUMBLOB NOT NULL);
-- for i from 1 to 9000
IF i <= 3000 THEN INSERT INTO files VALUES (i, 0, REPEAT(RANDOM_BYTES(1000), 100));
ELSE UPDATE files SET state = state + 1 WHERE id = 1 + i % 3000;
END IF;
