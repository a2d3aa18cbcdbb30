package dialect

import (
	"strings"
	"testing"
	"time"
)

func TestForTrino(t *testing.T) {
	for sql, want := range map[string]string{
		"SELECT 'TD_SCHEDULED_TIME()', a[td_scheduled_time()];; -- end": "SELECT 'TD_SCHEDULED_TIME()', a[BIGINT '86400']",
		"TD_TIME_RANGE(t.time, '1970-01-02', '1970-01-03', 'JST')":      "((t.time) BETWEEN BIGINT '54000' AND BIGINT '140400' - 1)",
		"TD_TIME_RANGE(time, least(a, b), 5)":                           "((time) BETWEEN (least(a, b)) AND BIGINT '5' - 1)",
		"TD_INTERVAL(time, '-1d')":                                      "((time) BETWEEN BIGINT '0' AND BIGINT '86400' - 1)",
		"TD_TIME_ADD(":                                                  "TD_TIME_ADD(",
		"TD_TIME_RANGE(time)":                                           "error: TD_TIME_RANGE: it takes 2 to 4",
		"TD_TIME_RANGE(time, 'soon')":                                   `error: TD_TIME_RANGE: "soon" is not a time`,
		"TD_TIME_FORMAT(time, 'yyyy', zone)":                            "error: TD_TIME_FORMAT: on Trino only the time",
		"TD_TIME_PARSE(day)":                                            "error: TD_TIME_PARSE: on Trino only the time",
		"SELECT * FROM Table/**/(f())":                                  "error: Table functions",
		" ; ":                                                           "error: The query is empty",
		strings.Repeat("TD_TIME_ADD(", 30) + strings.Repeat(")", 30):    "error: TD functions nest",
	} {
		got, err := ForTrino(sql, time.Unix(86400, 0))
		if problem, refused := strings.CutPrefix(want, "error: "); refused != (err != nil) ||
			refused && !strings.HasPrefix(err.Error(), problem) || !refused && got.SQL != want {
			t.Errorf("%s\n got %s, %v\nwant %s", sql, got.SQL, err, want)
		}
	}
}
