-- A shop: 30,000 orders under cascading keys
CREATE TABLE customers (id INT PRIMARY KEY, email VARCHAR(80) NOT NULL, name VARCHAR(60) NOT NULL, spent DECIMAL(12,2) NOT NULL, UNIQUE KEY (email));
CREATE TABLE stock (id INT PRIMARY KEY, sku CHAR(12) NOT NULL, title VARCHAR(100) NOT NULL, quantity INT NOT NULL, UNIQUE KEY (sku));
CREATE TABLE orders (id BIGINT PRIMARY KEY, number CHAR(16) NOT NULL, customer INT NOT NULL, state ENUM('new','paid','sent') NOT NULL,
  total DECIMAL(10,2) NOT NULL, created DATETIME NOT NULL, UNIQUE KEY (number), FOREIGN KEY (customer) REFERENCES customers (id) ON DELETE CASCADE);
CREATE TABLE items (id BIGINT AUTO_INCREMENT PRIMARY KEY, order_id BIGINT NOT NULL, product INT NOT NULL, quantity INT NOT NULL, price DECIMAL(8,2) NOT NULL,
  UNIQUE KEY (order_id, product), FOREIGN KEY (order_id) REFERENCES orders (id) ON DELETE CASCADE, FOREIGN KEY (product) REFERENCES stock (id));
CREATE TABLE payments (order_id BIGINT PRIMARY KEY, reference CHAR(32) NOT NULL, UNIQUE KEY (reference), FOREIGN KEY (order_id) REFERENCES orders (id) ON DELETE CASCADE);
INSERT INTO customers SELECT n, CONCAT('user', n, '@example.com'), MD5(n), 0 FROM numbers.upto WHERE n <= 20000;
INSERT INTO stock SELECT n, CONCAT('SKU-', n), SHA1(n), 1000000 FROM numbers.upto WHERE n <= 2000;
-- for i from 1 to 30000
START TRANSACTION;
SET @customer = 1 + CRC32(i) % 20000, @product = 1 + CRC32(-i) % 1990;
INSERT INTO orders VALUES (i, LEFT(MD5(i), 16), @customer, 'new', 59.97, NOW());
INSERT INTO items (order_id, product, quantity, price) SELECT i, id, 1, 19.99 FROM stock WHERE id BETWEEN @product AND @product + 1 + i % 3;
UPDATE stock SET quantity = quantity - 1 WHERE id BETWEEN @product AND @product + 1 + i % 3;
UPDATE customers SET spent = spent + 59.97 WHERE id = @customer;
COMMIT;
START TRANSACTION;
UPDATE orders SET state = 'paid' WHERE id = i - 20;
INSERT INTO payments SELECT id, MD5(-id) FROM orders WHERE id = i - 20;
COMMIT;
IF i % 200 = 0 THEN
  DELETE FROM customers WHERE id = @customer;
  INSERT INTO customers VALUES (@customer, CONCAT('new', i, '@example.com'), MD5(i), 0);
END IF;
IF i % 10 = 0 THEN DELETE FROM orders WHERE id = 1 + CRC32(i * 7) % i; END IF;
