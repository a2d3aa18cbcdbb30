// What the editor knows of SQL.

const words = (text) => text.trim().split(/\s+/);

export const keywords = words(`
  SELECT FROM WHERE GROUP BY ORDER HAVING LIMIT OFFSET AS ON USING JOIN LEFT RIGHT FULL INNER OUTER CROSS NATURAL AND OR NOT IN IS
  NULL LIKE GLOB ESCAPE BETWEEN EXISTS CASE WHEN THEN ELSE END CAST DISTINCT ALL UNION INTERSECT EXCEPT WITH RECURSIVE VALUES ASC
  DESC NULLS COLLATE OVER PARTITION WINDOW FILTER ROWS RANGE UNBOUNDED PRECEDING FOLLOWING CURRENT TRUE FALSE EXPLAIN INTEGER REAL TEXT`);

export const functions = `
  TD_TIME_RANGE(time, start, end, zone); TD_INTERVAL(time, '-1d', zone); TD_TIME_FORMAT(time, 'yyyy-MM-dd', zone);
  TD_TIME_STRING(time, 'd!', zone); TD_TIME_PARSE(text, zone); TD_TIME_ADD(time, '1d', zone); TD_DATE_TRUNC('day', time, zone);
  TD_SCHEDULED_TIME(); count(x); sum(x); avg(x); min(x); max(x); group_concat(x, separator); coalesce(x, y); nullif(x, y);
  iif(condition, x, y); abs(x); round(x, digits); floor(x); ceil(x); length(text); lower(text); upper(text); trim(text);
  substr(text, start, length); replace(text, old, new); instr(text, part); concat(x, y); format(pattern, x); typeof(x);
  date(x); datetime(x); strftime(pattern, x); unixepoch(x); julianday(x); json_extract(json, path); json_each(json);
  json_array_length(json); json_object(key, value); json_group_array(x); row_number(); rank(); dense_rank(); ntile(n);
  lag(x); lead(x); first_value(x); last_value(x)`
  .split(";")
  .map((signature) => signature.trim().split(/(?=\()/));

const reserved = new Set([...keywords, ...words("TABLE INDEX DEFAULT CHECK REFERENCES PRIMARY UNIQUE TO SET ADD UPDATE DELETE INSERT INTO CREATE DROP ALTER COMMIT TRANSACTION CONSTRAINT FOREIGN")]);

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
