-- A column's type and character set have many spellings, and some of its attributes are implied.
-- @before
CREATE TABLE old (id INT PRIMARY KEY, at TIMESTAMP NULL);
INSERT INTO old VALUES (1,NULL);
-- @after
CREATE TABLE t (id SERIAL, a NATIONAL CHARACTER VARYING(5), b NCHAR(2), c VARCHAR(5) ASCII, d CHAR(2) UNICODE, e VARCHAR(5) BINARY UNIQUE, f LONG,
 g TEXT(60), h CHAR BYTE, i DOUBLE PRECISION DEFAULT -1.5, j LONG VARBINARY, k VARCHAR(5) CHARACTER SET latin1 DEFAULT x'E9', l BOOL DEFAULT TRUE,
 m ENUM('é','ü') CHARACTER SET latin1 NOT NULL, n VARCHAR(5) COLLATE utf8mb4_unicode_520_ci UNIQUE, o INT DEFAULT (1 + 1), p INT INVISIBLE);
INSERT INTO t (a,b,c,d,e,f,g,h,j,n) VALUES ('茶','é','€','é','a','🍋',REPEAT('🍋',60),x'FF',x'FF00','🍋'),('','','','','A','','','','','b');
CREATE TABLE wide (id INT PRIMARY KEY, v VARCHAR(20000), g TINYTEXT CHARACTER SET gbk, j VARCHAR(5) CHARACTER SET ujis, KEY (v(1000))) CHARACTER SET latin1;
INSERT INTO wide VALUES (1,REPEAT('€',20000),REPEAT('山',127),'é表ｱ');
SET explicit_defaults_for_timestamp = OFF, sql_mode = '';
CREATE TABLE stamps (id INT PRIMARY KEY, changed TIMESTAMP(3), made TIMESTAMP, maybe TIMESTAMP NULL);
INSERT INTO stamps (id) VALUES (1);
ALTER TABLE stamps ADD later TIMESTAMP;
ALTER TABLE old ADD changed TIMESTAMP FIRST;
INSERT INTO old (id) VALUES (2);
