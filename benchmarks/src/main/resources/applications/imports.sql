-- An import: 40 transactions of 10,000 rows and 5 MB each
CREATE TABLE articles (id INT PRIMARY KEY, k INT, body VARCHAR(600));
-- for i from 1 to 40
INSERT INTO articles SELECT i * 10000 + n, n, REPEAT(SHA1(n + i), 12) FROM numbers.upto WHERE n <= 10000;
