// What the editor knows of SQL.

const words = (text) => text.trim().split(/\s+/);

export const keywords = words(`
  SELECT FROM WHERE GROUP BY ORDER HAVING LIMIT OFFSET AS ON USING JOIN LEFT RIGHT FULL INNER OUTER CROSS AND OR NOT IN IS NULL LIKE
  ILIKE ESCAPE BETWEEN EXISTS CASE WHEN THEN ELSE END CAST TRY_CAST DISTINCT ALL UNION INTERSECT EXCEPT WITH RECURSIVE VALUES ASC DESC
  NULLS OVER PARTITION WINDOW FILTER ROWS RANGE UNBOUNDED PRECEDING FOLLOWING CURRENT TRUE FALSE EXPLAIN FETCH ROLLUP CUBE GROUPING SETS
  UNNEST ORDINALITY ARRAY INTERVAL EXTRACT CURRENT_DATE CURRENT_TIMESTAMP BIGINT INTEGER DOUBLE DECIMAL VARCHAR BOOLEAN TIMESTAMP
  CREATE TABLE VIEW MATERIALIZED INSERT INTO DELETE DROP`);

const reserved = new Set([...keywords, ...words("ALTER CONSTRAINT NATURAL LOCALTIMESTAMP")]);

export const quote = (name) => (/^[\p{L}_][\p{L}\p{N}\p{M}_]*$/u.test(name) && !reserved.has(name.toUpperCase()) ? name : `"${name.replaceAll('"', '""')}"`);

const lexeme = /(?<comment>--.*|\/\*[^]*?(?:\*\/|$))|(?<string>'[^']*'?)|(?<name>"[^"]*"?|`[^`]*`?)|(?<number>\d+(?:\.\d+)?(?![\p{L}\p{N}_]))|(?<word>[\p{L}\p{N}\p{M}_]+)|\s+|[^]/gu;

// Splits SQL into tokens that join up to it again.
export function tokenize(sql) {
  return [...sql.matchAll(lexeme)].map(({ 0: text, index: start, groups }) => {
    const end = start + text.length;
    let kind = Object.keys(groups).find((group) => groups[group]);
    if (kind === "word") kind = keywords.includes(text.toUpperCase()) ? "keyword" : sql[end] === "(" ? "function" : "word";
    return { text, start, end, kind };
  });
}
