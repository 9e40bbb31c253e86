-- Documents: 120,000 transactions with UUID keys, accented names and JSON
CREATE TABLE documents (id CHAR(36) PRIMARY KEY, name VARCHAR(80) NOT NULL, body JSON NOT NULL, version INT NOT NULL, changed DATETIME(6) NOT NULL,
  UNIQUE KEY (name)) CHARSET utf8mb4 COLLATE utf8mb4_unicode_ci;
INSERT INTO documents SELECT INSERT(INSERT(INSERT(INSERT(MD5(n), 9, 0, '-'), 14, 0, '-'), 19, 0, '-'), 24, 0, '-'), CONCAT('Résumé ', n),
  JSON_OBJECT('n', n, 'text', REPEAT(SHA1(n), 8), 'tags', JSON_ARRAY('a', 'b')), 1, NOW(6) FROM numbers.upto WHERE n <= 50000;
-- for i from 1 to 120000
SET @n = IF(i % 4 = 0, 50000 + i, 1 + CRC32(i) % 50000);
SET @id = INSERT(INSERT(INSERT(INSERT(MD5(@n), 9, 0, '-'), 14, 0, '-'), 19, 0, '-'), 24, 0, '-');
IF i % 4 = 0 THEN INSERT INTO documents VALUES (@id, CONCAT('Übersicht ', i), JSON_OBJECT('n', i, 'text', REPEAT(SHA1(i), 8)), 1, NOW(6));
ELSEIF i % 20 = 1 THEN UPDATE documents SET name = CONCAT('Café ', i), version = version + 1 WHERE id = CONVERT(@id USING utf8mb4) COLLATE utf8mb4_unicode_ci;
ELSE UPDATE documents SET body = JSON_SET(body, '$.n', i), version = version + 1, changed = NOW(6) WHERE id = CONVERT(@id USING utf8mb4) COLLATE utf8mb4_unicode_ci;
END IF;
