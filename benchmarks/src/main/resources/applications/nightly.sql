-- A nightly job: UPDATE, INSERT … SELECT and DELETE of 250,000 rows each
CREATE TABLE accounts (id INT PRIMARY KEY, owner INT NOT NULL, balance DECIMAL(12,2) NOT NULL, note VARCHAR(100) NOT NULL, day DATE NOT NULL, KEY (owner));
CREATE TABLE archive LIKE accounts;
INSERT INTO accounts SELECT n, CRC32(n) % 50000, n % 1000, SHA1(n), '2020-01-01' FROM numbers.upto;
-- for i from 1 to 1
UPDATE accounts SET balance = balance + 1.5, day = '2020-01-02';
INSERT INTO archive SELECT * FROM accounts;
DELETE FROM accounts;
