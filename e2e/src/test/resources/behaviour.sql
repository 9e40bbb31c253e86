-- The workloads of BehaviourTest. Each block runs before the first copy, and again through the binlog with u_ for t_.
-- A line "-- ? FINDING | statements" runs on both sides after the verdict. With "same" the results have to be equal. Otherwise they
-- have to differ, and that finding has to have blocked the verdict. A table named t_same... may have no such finding at all.

CREATE TABLE t_login (id INT AUTO_INCREMENT PRIMARY KEY, name VARCHAR(20) NOT NULL UNIQUE) CHARSET latin1;
INSERT INTO t_login (name) VALUES ('admin'), ('Bär'), ('zed');
-- ? same | SELECT id FROM t_login WHERE name = 'Admin'; SELECT id FROM t_login WHERE name = 'ADMIN  '; SELECT name FROM t_login WHERE name LIKE 'Z%'
-- ? same | SELECT name FROM t_login ORDER BY name; INSERT INTO t_login (name) VALUES ('ADMIN')
-- ? collation:t_login.name | SELECT id FROM t_login WHERE name = 'bar'

CREATE TABLE t_post (id INT PRIMARY KEY, title VARCHAR(20), FULLTEXT words (title)) COLLATE utf8mb4_unicode_520_ci;
INSERT INTO t_post VALUES (1, 'Straße'), (2, '🍣');
-- ? same | SELECT id FROM t_post WHERE title = 'STRASSE '
-- ? collation:t_post.title | SELECT id FROM t_post WHERE title = '🍺'
-- ? fulltext:t_post.words | SELECT id FROM t_post WHERE MATCH (title) AGAINST ('Straße')

CREATE TABLE t_same_text (id INT PRIMARY KEY, code CHAR(5) CHARSET ascii, word VARCHAR(9) CHARSET utf8mb3);
INSERT INTO t_same_text VALUES (1, 'abc', 'Été');
-- ? same | SELECT id, LENGTH(code) FROM t_same_text WHERE code = 'ABC' AND word = 'ete'

CREATE TABLE t_clash (word VARCHAR(9) PRIMARY KEY, raw VARCHAR(9) COLLATE latin1_bin, size ENUM('a', 'ä')) CHARSET latin1;
INSERT INTO t_clash VALUES ('Bar', 'é', 'a'), ('Bär', 'e', 'ä');
-- ? same | SELECT raw, size FROM t_clash WHERE word = 'Bär'
-- ? letter-case:t_clash.word | SELECT raw FROM t_clash WHERE word = 'BAR'
-- ? charset:t_clash.raw | SELECT LENGTH(raw) FROM t_clash WHERE word = 'Bar'

CREATE TABLE t_same_ids (id INT AUTO_INCREMENT PRIMARY KEY, n INT);
INSERT INTO t_same_ids VALUES (1, 1), (100, 2);
DELETE FROM t_same_ids WHERE id = 100;
-- ? same | INSERT INTO t_same_ids (n) VALUES (3); SELECT LAST_INSERT_ID()

-- needs: mariadb
CREATE SEQUENCE t_same_numbers NOCACHE;
DO NEXTVAL(t_same_numbers), NEXTVAL(t_same_numbers);
-- ? same | SELECT NEXTVAL(t_same_numbers)

CREATE TABLE t_same_computed (id INT PRIMARY KEY, a INT, b INT AS (NULLIF(a, 0)) STORED, UNIQUE (b));
INSERT INTO t_same_computed (id, a) VALUES (1, 0), (2, 5);
-- ? same | INSERT INTO t_same_computed (id, a) VALUES (3, 0); INSERT INTO t_same_computed (id, a) VALUES (4, 5); SELECT * FROM t_same_computed ORDER BY id

CREATE TABLE t_same_json (id INT PRIMARY KEY, body LONGTEXT, kind VARCHAR(20) AS (JSON_VALUE(body, '$.k')) VIRTUAL, KEY (kind));
INSERT INTO t_same_json (id, body) VALUES (1, '{"k": "a"}');
-- ? same | INSERT INTO t_same_json (id, body) VALUES (2, '{"k": null}'), (3, '{"k": true}'), (4, '{"k": [1]}'), (5, '{}'), (6, '{"k": 12}'), (7, '{"k": "null"}'), (8, NULL), (9, '{"k": "é\\n"}'); SELECT id, kind FROM t_same_json ORDER BY id

-- needs: mysql
CREATE TABLE t_same_typed (id INT PRIMARY KEY, body JSON, n INT AS (JSON_VALUE(body, '$.n' RETURNING UNSIGNED)), UNIQUE ((JSON_VALUE(body, '$.c' RETURNING CHAR(3)))));
INSERT INTO t_same_typed (id, body) VALUES (1, '{"n": 1, "c": "abc"}');
-- ? same | INSERT INTO t_same_typed (id, body) VALUES (2, '{"n": "12", "c": "ABC"}'), (3, '{"n": "x", "c": "abcd"}'), (4, '{"n": null, "c": "abcd"}'); SELECT id, n FROM t_same_typed ORDER BY id; INSERT INTO t_same_typed (id, body) VALUES (5, '{"c": "abc"}')

-- needs: mysql
CREATE TABLE t_same_live (id INT PRIMARY KEY, mail VARCHAR(20), deleted DATETIME, UNIQUE (mail, (IF(deleted IS NULL, 1, NULL))));
INSERT INTO t_same_live VALUES (1, 'a', '2020-01-01'), (2, 'a', NULL);
-- ? same | INSERT INTO t_same_live VALUES (3, 'A', NULL); INSERT INTO t_same_live VALUES (4, 'a', '2020-01-01'); SELECT COUNT(*) FROM t_same_live

-- needs: mysql
CREATE TABLE t_same_defaults (id INT, made DATETIME(3) NOT NULL DEFAULT (NOW()), tags JSON NOT NULL DEFAULT ('[]'), day DATE DEFAULT (NOW()));
-- ? same | SET timestamp = 1700000000.75; INSERT INTO t_same_defaults (id) VALUES (1); SELECT made, tags, day FROM t_same_defaults

CREATE TABLE t_default (id INT, body TEXT NOT NULL DEFAULT ('none'));
-- ? default:t_default.body | INSERT INTO t_default (id) VALUES (1)

CREATE TABLE t_computed (id INT PRIMARY KEY, a INT, twice INT AS (a * 2) STORED, hashed BIGINT AS (ST_X(POINT(a, 1))) VIRTUAL);
INSERT INTO t_computed (id, a) VALUES (1, 1), (2, 2);
UPDATE t_computed SET a = 7 WHERE id = 2;
-- ? same | SELECT * FROM t_computed ORDER BY id; INSERT INTO t_computed (id, a) VALUES (3, 3); SELECT twice FROM t_computed WHERE id = 3
-- ? generated:t_computed.hashed | SELECT hashed FROM t_computed WHERE id = 3

CREATE TABLE t_url (url VARCHAR(1000) PRIMARY KEY, n INT) CHARSET latin1;
INSERT INTO t_url VALUES ('/a', 1), (REPEAT('é', 1000), 2);
UPDATE t_url SET n = 3 WHERE url = '/A';
-- ? same | SELECT n FROM t_url WHERE url = '/A'
-- ? unique-key:t_url.PRIMARY | INSERT INTO t_url VALUES ('/a', 9)

CREATE TABLE t_odd (id INT, n INT(5) ZEROFILL, hidden INT INVISIBLE, p POINT, CONSTRAINT t_positive CHECK (id > 0));
INSERT INTO t_odd (id, n, p) VALUES (1, 7, POINT(1, 2));
-- ? same | SELECT HEX(p) FROM t_odd
-- ? zerofill:t_odd.n | SELECT CONCAT(n) FROM t_odd
-- ? spatial:t_odd.p | SELECT ST_X(p) FROM t_odd
-- ? invisible:t_odd.hidden | INSERT INTO t_odd VALUES (2, 1, NULL)

CREATE TABLE t_checked (n INT, CONSTRAINT t_small CHECK (n < 10));
-- ? check:t_checked.t_small | INSERT INTO t_checked VALUES (10)

CREATE TABLE t_spread (id INT) PARTITION BY LINEAR HASH (id) PARTITIONS 3;
-- ? partitions:t_spread | SELECT * FROM t_spread PARTITION (p1)

CREATE TABLE t_watched (n INT);
CREATE TRIGGER t_doubles BEFORE INSERT ON t_watched FOR EACH ROW SET NEW.n = NEW.n * 2;
CREATE FUNCTION t_half(n INT) RETURNS INT DETERMINISTIC RETURN n DIV 2;
CREATE VIEW t_halves AS SELECT t_half(n) AS half FROM t_watched;
CREATE SQL SECURITY INVOKER VIEW t_same_view AS SELECT COUNT(*) AS n FROM t_watched;
-- ? trigger:t_doubles | INSERT INTO t_watched VALUES (2); SELECT n FROM t_watched
-- ? routine:t_half | SELECT t_half(4)
-- ? view-missing:t_halves | SELECT * FROM t_halves
-- ? same | SELECT n FROM t_same_view

-- needs: mysql
CREATE TABLE t_same_cast (id INT PRIMARY KEY, j JSON, UNIQUE mail ((CAST(j->>'$.e' AS CHAR(30)))));
INSERT INTO t_same_cast VALUES (1, '{"e": "a"}');
CREATE TABLE t_hash (j JSON, h CHAR(32) AS (MD5(j)) STORED);
-- ? same | INSERT INTO t_same_cast VALUES (2, '{"e": "A"}'); INSERT INTO t_same_cast VALUES (3, '{"e": "b"}')
-- ? computed:t_hash.h | INSERT INTO t_hash (j) VALUES ('{"b": 1, "aa": 2}'); SELECT h FROM t_hash

CREATE TABLE t_base (id INT PRIMARY KEY, n INT, s VARCHAR(20));
INSERT INTO t_base VALUES (1, 1, '{"a": "b"}'), (2, 2, '{}');
CREATE SQL SECURITY INVOKER VIEW t_casts AS SELECT id, CAST(n AS CHAR), CAST(s AS BINARY) AS raw, JSON_VALUE(s, '$.a') AS a FROM t_base;
CREATE SQL SECURITY INVOKER VIEW t_words AS SELECT IF(n > 1, 'Y', 'N') AS y FROM t_base;
CREATE SQL SECURITY INVOKER VIEW t_sorted AS SELECT id FROM t_base ORDER BY id DESC;
CREATE SQL SECURITY INVOKER VIEW t_guarded AS SELECT id, n FROM t_base WHERE n > 0 WITH CHECK OPTION;
-- ? letter-case:t_words.y | SELECT COUNT(*) FROM t_words WHERE y = 'y'
-- ? view-order:t_sorted | SELECT * FROM t_sorted
-- ? view-writes:t_guarded | UPDATE t_guarded SET n = n
-- ? same | ALTER TABLE t_base MODIFY n BIGINT; UPDATE t_base SET n = 123456789012345; SELECT `CAST(n AS CHAR)`, HEX(raw), a FROM t_casts ORDER BY id

CREATE TABLE t_hashed (id INT PRIMARY KEY) PARTITION BY KEY (id) PARTITIONS 4;
CREATE TABLE t_nested (id INT) PARTITION BY RANGE (id) SUBPARTITION BY HASH (id) SUBPARTITIONS 2 (PARTITION a VALUES LESS THAN MAXVALUE);
INSERT INTO t_hashed VALUES (1), (2), (3), (4), (5), (6);
-- ? partitions:t_hashed | SELECT id FROM t_hashed PARTITION (p1) ORDER BY id
-- ? partitions:t_nested | SELECT * FROM t_nested PARTITION (asp0)
