-- Carts: 40,000 inserted and 13,333 deleted, with a cascade through a text key
CREATE TABLE carts (id CHAR(32) PRIMARY KEY, n INT NOT NULL);
CREATE TABLE items (id CHAR(32) PRIMARY KEY, cart CHAR(32) NOT NULL, quantity INT NOT NULL, FOREIGN KEY (cart) REFERENCES carts (id) ON DELETE CASCADE ON UPDATE CASCADE);
INSERT INTO carts SELECT MD5(-n), 0 FROM numbers.upto WHERE n <= 30000;
INSERT INTO items SELECT MD5(id), id, 1 FROM carts;
-- for i from 1 to 40000
START TRANSACTION;
INSERT INTO carts VALUES (MD5(i), 0);
INSERT INTO items VALUES (MD5(i + 0.1), MD5(i), 1), (MD5(i + 0.2), MD5(i), 2);
COMMIT;
IF i % 3 = 0 THEN SET @cart = MD5(-(i DIV 3)); DELETE FROM carts WHERE id = CONVERT(@cart USING utf8mb4) COLLATE utf8mb4_general_ci; END IF;
