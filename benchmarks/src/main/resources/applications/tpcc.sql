-- TPC-C's shape: 8,000 new orders, with their payments and deliveries
CREATE TABLE warehouse (w INT PRIMARY KEY, ytd DECIMAL(12,2) NOT NULL, name VARCHAR(60) NOT NULL);
CREATE TABLE district (w INT, d INT, ytd DECIMAL(12,2) NOT NULL, next_order INT NOT NULL, name VARCHAR(60) NOT NULL, PRIMARY KEY (w, d));
CREATE TABLE customer (w INT, d INT, c INT, last_name VARCHAR(16) NOT NULL, balance DECIMAL(12,2) NOT NULL, data VARCHAR(500) NOT NULL,
  PRIMARY KEY (w, d, c), KEY (w, d, last_name));
CREATE TABLE stock (w INT, item INT, quantity INT NOT NULL, ytd INT NOT NULL, info VARCHAR(300) NOT NULL, PRIMARY KEY (w, item));
CREATE TABLE orders (w INT, d INT, o INT, c INT NOT NULL, entered DATETIME NOT NULL, carrier INT, PRIMARY KEY (w, d, o), UNIQUE KEY (w, d, c, o));
CREATE TABLE new_order (w INT, d INT, o INT, PRIMARY KEY (w, d, o));
CREATE TABLE order_line (w INT, d INT, o INT, line INT, item INT NOT NULL, delivered DATETIME, amount DECIMAL(6,2) NOT NULL, info CHAR(24) NOT NULL,
  PRIMARY KEY (w, d, o, line));
CREATE TABLE history (w INT, d INT, c INT, at DATETIME, amount DECIMAL(6,2), data VARCHAR(24));
INSERT INTO warehouse SELECT n - 1, 0, SHA1(n) FROM numbers.upto WHERE n <= 2;
INSERT INTO district SELECT n % 2, (n - 1) DIV 2, 0, 1, SHA1(n) FROM numbers.upto WHERE n <= 20;
INSERT INTO customer SELECT w, d, n - 1, LEFT(MD5(n), 12), 0, REPEAT(SHA1(n), 10) FROM district, numbers.upto WHERE n <= 1500;
INSERT INTO stock SELECT w, n - 1, 100000, 0, REPEAT(SHA1(n), 7) FROM warehouse, numbers.upto WHERE n <= 50000;
-- for i from 1 to 8000
SET @w = i % 2, @d = i DIV 2 % 10, @o = i DIV 20, @c = CRC32(i) % 1500, @item = CRC32(-i) % 49990;
START TRANSACTION;
UPDATE district SET next_order = next_order + 1 WHERE w = @w AND d = @d;
INSERT INTO orders VALUES (@w, @d, @o, @c, NOW(), NULL);
INSERT INTO new_order VALUES (@w, @d, @o);
UPDATE stock SET quantity = quantity - 5, ytd = ytd + 5 WHERE w = @w AND item BETWEEN @item AND @item + 9;
INSERT INTO order_line SELECT @w, @d, @o, n, @item + n - 1, NULL, 9.99, LEFT(MD5(n + i), 24) FROM numbers.upto WHERE n <= 10;
COMMIT;
START TRANSACTION;
UPDATE warehouse SET ytd = ytd + 10 WHERE w = @w;
UPDATE district SET ytd = ytd + 10 WHERE w = @w AND d = @d;
UPDATE customer SET balance = balance - 10 WHERE w = @w AND d = @d AND c = @c;
INSERT INTO history VALUES (@w, @d, @c, NOW(), 10, LEFT(MD5(i), 24));
COMMIT;
START TRANSACTION;
DELETE FROM new_order WHERE w = @w AND d = @d AND o = @o - 100;
UPDATE orders SET carrier = 1 WHERE w = @w AND d = @d AND o = @o - 100;
UPDATE order_line SET delivered = NOW() WHERE w = @w AND d = @d AND o = @o - 100;
COMMIT;
