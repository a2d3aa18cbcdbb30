package library

import (
	"math"
	"slices"

	"sluice/db/sql/types"
)

// moments are the running means and sums of squares of one or two columns, by Welford's method.
// As in Trino, y is the first argument.
type moments struct {
	count, meanX, meanY, xx, yy, xy float64
	// least is the number of rows that the result needs.
	least  float64
	result func(m *moments) float64
}

func (m *moments) Add(row []Value) {
	y, x := types.Float(row[0]), types.Float(row[len(row)-1])
	m.count++
	fromX, fromY := x-m.meanX, y-m.meanY
	m.meanX += fromX / m.count
	m.meanY += fromY / m.count
	m.xx += fromX * (x - m.meanX)
	m.yy += fromY * (y - m.meanY)
	m.xy += fromX * (y - m.meanY)
}

func (m *moments) Result() Value {
	result := m.result(m)
	if m.count < m.least {
		return nil
	}
	if m.least == 0 && (math.IsNaN(result) || math.IsInf(result, 0)) {
		return nil
	}
	return notNaN(result)
}

// ofMoments declares a statistic. If it needs no rows, it is null wherever it is not defined.
func ofMoments(signature, aliases, help string, least float64, result func(*moments) float64) *Function {
	return aggregate(Function{
		Signature: signature + " double", Aliases: aliases, Help: help,
		Fold: func(*Site) Fold { return &moments{least: least, result: result} },
	})
}

func statistics() []*Function {
	return []*Function{
		ofMoments("stddev(double)", "stddev_samp", "The standard deviation of a sample.", 2, func(m *moments) float64 { return math.Sqrt(m.xx / (m.count - 1)) }),
		ofMoments("stddev_pop(double)", "", "That of a population.", 1, func(m *moments) float64 { return math.Sqrt(m.xx / m.count) }),
		ofMoments("variance(double)", "var_samp", "The variance of a sample.", 2, func(m *moments) float64 { return m.xx / (m.count - 1) }),
		ofMoments("var_pop(double)", "", "That of a population.", 1, func(m *moments) float64 { return m.xx / m.count }),
		ofMoments("corr(y double, x double)", "", "The correlation.", 0, func(m *moments) float64 { return m.xy / math.Sqrt(m.xx) / math.Sqrt(m.yy) }),
		ofMoments("covar_samp(y double, x double)", "", "The covariance of a sample.", 2, func(m *moments) float64 { return m.xy / (m.count - 1) }),
		ofMoments("covar_pop(y double, x double)", "", "That of a population.", 1, func(m *moments) float64 { return m.xy / m.count }),
		ofMoments("regr_slope(y double, x double)", "", "The slope of the line that fits best.", 0, func(m *moments) float64 { return m.xy / m.xx }),
		ofMoments("regr_intercept(y double, x double)", "", "Its intercept.", 0, func(m *moments) float64 { return m.meanY - m.xy/m.xx*m.meanX }),
		aggregate(Function{Signature: "geometric_mean(double) double", Help: "The geometric mean.", As: "exp(avg(ln($1)))"}),
		aggregate(Function{Signature: "approx_percentile(bigint, share double) bigint", Fold: newPercentiles}),
		aggregate(Function{Signature: "approx_percentile(double, share double) double", Fold: newPercentiles,
			Help: "The value below which a share of the values lie, or an array for an array of shares. On SQLite it is exact up to a million values."}),
		aggregate(Function{Signature: "approx_percentile(bigint, shares array(double)) array(bigint)", Fold: newPercentiles}),
		aggregate(Function{Signature: "approx_percentile(double, shares array(double)) array(double)", Fold: newPercentiles}),
	}
}

// percentiles keeps every value until there are too many, and then an even sample.
type percentiles struct {
	site   *Site
	shares Value
	values []float64
	// One value in every stride is kept.
	seen, stride int
}

func newPercentiles(s *Site) Fold { return &percentiles{site: s, stride: 1} }

func (p *percentiles) Add(row []Value) {
	const most, doubleBytes = 1 << 20, 8
	p.shares = row[1]
	p.seen++
	if p.seen%p.stride != 0 {
		return
	}
	p.site.Env.Hold(doubleBytes)
	p.values = append(p.values, types.Float(row[0]))
	if len(p.values) == most {
		slices.Sort(p.values)
		for i := range most / 2 {
			p.values[i] = p.values[2*i+1]
		}
		p.values, p.stride = p.values[:most/2], p.stride*2
		p.site.Env.Release(doubleBytes * most / 2)
	}
}

func (p *percentiles) Result() Value {
	if p.values == nil {
		return nil
	}
	slices.Sort(p.values)
	if shares, several := p.shares.([]Value); several {
		return each(shares, p.at)
	}
	return p.at(p.shares)
}

func (p *percentiles) at(share Value) Value {
	if share == nil || share.(float64) < 0 || share.(float64) > 1 {
		types.Fail("the share is from 0 to 1, such as 0.5 for the median")
	}
	value := p.values[min(int(share.(float64)*float64(len(p.values))), len(p.values)-1)]
	if p.site.Types[0].Kind == types.Bigint {
		return int64(value)
	}
	return value
}
