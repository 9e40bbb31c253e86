-- Metrics under a key of three columns: 200,000 rows each inserted, updated and deleted
CREATE TABLE samples (host VARCHAR(20) NOT NULL, at INT NOT NULL, name VARCHAR(20) NOT NULL, reading DOUBLE NOT NULL, PRIMARY KEY (at, host, name), KEY (host, name));
INSERT INTO samples SELECT CONCAT('h', n % 100), n DIV 100, 'cpu', n / 7 FROM numbers.upto WHERE n < 200000;
-- for i from 1 to 2000
INSERT INTO samples SELECT CONCAT('h', n % 100), 2000 + i, 'cpu', n / 7 FROM numbers.upto WHERE n <= 100;
UPDATE samples SET reading = reading + 1.5 WHERE at = 1 + (i + 1000) % 2000;
DELETE FROM samples WHERE at = i - 1;
