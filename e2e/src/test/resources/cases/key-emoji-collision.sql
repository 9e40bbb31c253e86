-- Two emoji are different keys under utf8mb4_unicode_520_ci, and the same under TiDB's nearest collation.
-- @before
CREATE TABLE reaction (id INT PRIMARY KEY, sign VARCHAR(5) COLLATE utf8mb4_unicode_520_ci UNIQUE);
INSERT INTO reaction VALUES (1,'🍋');
-- @after
REPLACE INTO reaction VALUES (2,'🍊');
UPDATE reaction SET id = 3 WHERE sign = '🍊';
