-- A keyless log of 200,000 rows with no index: 100 updates and 100 deletes
CREATE TABLE log (request INT NOT NULL, at DATETIME NOT NULL, state INT NOT NULL, message VARCHAR(200));
INSERT INTO log SELECT n, NOW(), 0, SHA1(n) FROM numbers.upto WHERE n <= 200000;
-- for i from 1 to 100
UPDATE log SET state = state + 1 WHERE request = i * 1999;
DELETE FROM log WHERE request = i * 1997;
