-- After SET DEFAULT, MariaDB prints the clock without the column's digits.
-- needs: mariadb
-- only into another kind: MariaDB adds the digits to a CREATE TABLE, so a copy in MariaDB is printed with them.
-- @before
CREATE TABLE t (id INT PRIMARY KEY, c DATETIME(6));
ALTER TABLE t ALTER c SET DEFAULT NOW();
-- @after
INSERT INTO t (id) VALUES (1);
