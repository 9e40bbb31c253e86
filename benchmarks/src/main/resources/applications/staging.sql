-- A staging table: 300 times truncated, filled with 300 rows and copied
CREATE TABLE stage (id INT PRIMARY KEY, c CHAR(40));
CREATE TABLE facts (id INT AUTO_INCREMENT PRIMARY KEY, k INT, c CHAR(40), KEY (k));
-- for i from 1 to 300
TRUNCATE stage;
INSERT INTO stage SELECT n, SHA1(n + i) FROM numbers.upto WHERE n <= 300;
INSERT INTO facts (k, c) SELECT id, c FROM stage;
