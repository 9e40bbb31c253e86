-- A keyless log of 200,000 rows with an index: 100,000 changes, a quarter of them updates
CREATE TABLE log (request INT NOT NULL, at DATETIME NOT NULL, state INT NOT NULL, message VARCHAR(200), KEY (request));
INSERT INTO log SELECT n, NOW(), 0, SHA1(n) FROM numbers.upto WHERE n <= 200000;
-- for i from 1 to 100000
IF i % 4 = 0 THEN SET @request = 1 + CRC32(i) % (200000 + i); UPDATE log SET state = state + 1 WHERE request = @request;
ELSE INSERT INTO log VALUES (200000 + i, NOW(), 0, SHA1(i));
END IF;
