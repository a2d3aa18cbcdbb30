package format

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"sluice/connectors/option"
)

const stock, stockRead = "item,qty,cost\na,1,2.5\nb,2,4\n", "item|qty|cost / a|1|2.5 / b|2|4"

func TestWhatIsAroundAReportsRowsIsLeftOut(t *testing.T) {
	check(t, []example{
		{name: "joined files", data: stock + stock, want: stockRead + " / a|1|2.5 / b|2|4"},
		{name: "joined files, with a null at the end", data: stock + "item,qty,cost\nc,3,", want: stockRead + " / c|3|~"},
		{name: "a gap above a null", data: stock + "\nc,,1", want: stockRead + " / c|~|1"},
		{name: "and above more data", data: stock + "c,3,1\n\nd,,1\ne,4,2", want: stockRead + " / c|3|1 / d|~|1 / e|4|2"},
		{name: "joined files with marks", data: "\uFEFF\"a\",b\n1,2\n\uFEFF\"a\",b\n3,4", want: "a|b / 1|2 / 3|4"},
		{name: "joined words with marks", data: "\uFEFFa,b\nx,y\n\uFEFFa,b\np,q", want: "a|b / x|y / p|q"},
		{name: "two titles above words", data: "Stock,,\nMay,,\na,b,c\nx,y,z", want: "a|b|c / x|y|z"},
		{name: "comments without a space", data: "#Exported: today, noon\n#By: us\na,b\nx,1", want: "a|b / x|1"},
		{name: "joined files with sep lines", data: "sep=;\na;b\n1;2\nsep=;\na;b\n3;4", want: "a|b / 1|2 / 3|4"},
		{name: "joined files in another order", data: "a,b\nx,y\nb,a\np,q", want: "error: line 3 has the header's names in another order"},
		{name: "header kept as data", data: "a,b\nx,y\na,b", want: "a|b / x|y / a|b", settings: Settings{RepeatedHeader: "keep"}},
		{name: "a name in a list of words", data: "word\nx\nword", want: "word / x ?repeated_header"},
		{name: "pages", data: "Stock\nTo:,May\n\n" + stock + "\nPage 1\nStock\nTo:,June\n\nitem,qty,cost\nc,3,1", want: stockRead + " / c|3|1"},
		{name: "units on each page", data: "a,b,c\n,kg,m\nx,1,5\na,b,c\n,kg,m\ny,2,6", want: "a|b|c / x|1|5 / y|2|6"},
		{name: "sqlcmd", data: "id,name\n--,----\n1,a\n\n(1 rows affected)", want: "id|name / 1|a"},
		{name: "prose below", data: stock + "\nPrices include tax, where due\nAcme", want: stockRead},
		{name: "padded footer", data: stock + ",,\nSource: the till,,\n* provisional,,", want: stockRead},
		{name: "a footer among numbers", data: "id,n\n1,2\n3,4\nSource: the till,", want: "id|n / 1|2 / 3|4"},
		{name: "a line above the total", data: stock + "---,---,---\nTotal,3,6.5", want: stockRead},
		{name: "a line among the rows", data: stock + "====,====,====\n" + strings.Repeat("c,3,1\n", 9), want: stockRead + strings.Repeat(" / c|3|1", 9)},
		{name: "thousands as units", data: "item,qty,cost\n,£000,$'000\na,1,2.5\nb,2,4", want: stockRead},
		{name: "an opening balance", data: "day,what,sum\n,Opening balance,9\n2026-09-01,a,4\n2026-09-02,b,7", want: "day|what|sum / 2026-09-01|a|4 / 2026-09-02|b|7 ?footer"},
		{name: "footer kept", data: stock + "\nSource: the till,,", want: stockRead + " / Source: the till|~|~", settings: Settings{Footer: "keep"}},
		{name: "a name alone is data", data: stock + "Watson,,", want: stockRead + " / Watson|~|~"},
		{name: "also if others are alone", data: stock + "Ann Lee,,\nc,3,1\nBo Ek,,", want: stockRead + " / Ann Lee|~|~ / c|3|1 / Bo Ek|~|~"},
		{name: "but in doubt if it is set off", data: stock + "\nMary Jane Watson,,", want: stockRead + " ?footer"},
		{name: "unless told", data: stock + "\nMary Jane Watson,,", want: stockRead, settings: Settings{Footer: "skip"}},
		{name: "labels and values below", data: stock + "\nClosing balance,6.5\nPrinted:,2026-01-01", want: stockRead},
		{name: "a cut-off row is no footer", data: stock + "big na", want: stockRead + " !4", settings: Settings{Footer: "skip"}},
		{name: "comments", data: "# ----\n# Acme, Inc\n# From, to, and by\n# \n# ----\n" + stock, want: stockRead},
		{name: "a comment among the rows is invalid", data: stock + "# note\nc,3,1", want: stockRead + " / c|3|1 !4"},
		{name: "a glossary", data: "A,B,C\nA,A,C\nC,B,A", want: "error: in another order"},
		{name: "a glossary kept", data: "A,B,C\nA,A,C\nC,B,A", want: "A|B|C / A|A|C / C|B|A", settings: Settings{RepeatedHeader: "keep"}},
		{name: "a summary above", data: "Summary,,Amount\nCredits,,5\nDebits,,2\n\na,b,c,d\nx,y,1,2", want: "a|b|c|d / x|y|1|2"},
		{name: "details with commas", data: "For: Lee, Ann\nFrom: Sep 1, 2026\nTo: Oct 1, 2026\n\na;b\nx;1", want: "a|b / x|1"},
		{name: "a name among a footer's lines", data: stock + "\nOpen deals\nCopyright (c) 2026 Acme\nAcme", want: stockRead},
		{name: "psql", data: " id | name \n----+------\n  1 | a\n  2 | b\n(2 rows)\n", want: "id|name / 1|a / 2|b"},
		{name: "mysql", data: "+----+---+\n| id | n |\n+----+---+\n|  1 | a |\n+----+---+\n1 row in set (0.00 sec)\n", want: "id|n / 1|a"},
		{name: "Markdown", data: "| id | n |\n|---:|:--|\n| 1 | a |\n", want: "id|n / 1|a"},
		{name: "a later table", data: stock + "\nTowns\ntown,people\nx,100", want: stockRead + " ?footer ?later_tables"},
		{name: "a later table skipped", data: stock + "\n# Towns\ntown,people\nx,100", want: stockRead, settings: Settings{LaterTables: "skip", Footer: "skip"}},
		{name: "spaces in the header, and a gap", data: "Date, Type, Value\n\n2026-09-14,POS,-4,\n2026-09-15,BAC,5,", want: "Date| Type| Value / 2026-09-14|POS|-4 / 2026-09-15|BAC|5"},
		{name: "months as names", data: "Region,1,2,3\nNorth,10,12,9", want: "Region|1|2|3 / North|10|12|9"},
		{name: "settings", data: "key,value\nname,demo\nretries,3", want: "key|value / name|demo / retries|3"},
		{name: "translations", data: "key,en,de\nname,Name,Name\nok,OK,OK", want: "key|en|de / name|Name|Name / ok|OK|OK"},
		{name: "an accountant's zero", data: "item,v\na,\" $1,204.50 \"\nb, $3.00 \nc, $- \nd, $9.00 ", want: "item|v / a| $1,204.50  / b| $3.00  / c| $-  / d| $9.00 "},
		{name: "any line below the total", data: stock + "Total,3,6.5\nSettle up by June,,", want: stockRead},
		{name: "thanks below the total", data: stock + "Total,3,6.5\n\nThank you", want: stockRead},
		{name: "an absentee comes first", data: "who,a,b\nAnn,off,off\nBo,7,8", want: "who|a|b / Ann|off|off / Bo|7|8"},
		{name: "subtotals that nothing marks", data: "row,n\nEast,150\nfigs,100\nnuts,50\nWest,55\nfigs,20\nnuts,35\nGrand Total,205", want: "error: without subtotals", settings: Settings{TotalsRow: "skip"}},
		{name: "addresses without a header", data: "Ann,ann@example.com\nBo,bo@example.com", want: "c0|c1 / Ann|ann@example.com / Bo|bo@example.com"},
	})
}

func TestTheTableIsTheBlockOfRowsThatAgree(t *testing.T) {
	for _, above := range []string{
		"Account,Business\n\n",
		"Account,Business\nIBAN,XX00 1234\n",
		"Account,Business,\nCurrency,EUR,\n,,\n",
		"Report,Sales\nFrom,2026-01-01\nTo,2026-02-01\n\n",
		"Account,Checking\n\nOpening balance:,\"1,204.10\"\n\"\"\n",
		"Account,123,Currency,EUR\n\n",
		"Printed:,2026-01-01,by Ann\n",
		"17,Business,EUR\n\n",
		"Kunde,Acme,Nr,4711\nZeitraum,01.09.2026,bis,30.09.2026\n\n",
		"Kauppa,Keskusta\nMyyjä,Anna\nKassa,3\n\n",
		"Girokonto,XX00 1234\n\nSaldo vom 31.10.2026:,1204.10\n\"\"\n",
		"Account,Business,EUR\n\n",
		"Account,Holder\n12345,Ann Lee\n\n",
		"Series,Daily rates\nFrequency,Business daily\nBase,EUR\n\n",
		"Loan amount,4000\nAnnual rate,12%\nPayments,4\n\n",
		"Branch,Sort code,Number,Currency\nCurrent,20-00-00,1234567,GBP\n\n",
		"Mean temperature,November\nUnits: degrees\nMissing: -99\n",
		"Stock, by kind, in May\n\n",
		"Shop,Main\n" + strings.Repeat("Setting,on\nLevel,5\n", 10) + "\n",
	} {
		if got := mustRead(t, inMemory("data", []byte(above+stock)), Settings{}); got.String() != stockRead {
			t.Errorf("below %q: %s", above, got)
		}
	}
}

const ledger, ledgerRead = "Date,Amount\n2026-09-02,-800\n2026-09-15,2500\n", "Date|Amount / 2026-09-02|-800 / 2026-09-15|2500"

func TestAHeadingAsWideAsItsTableIsLeftOut(t *testing.T) {
	const units, unitsRead = "Product,Units\nMugs,120\nVases,35\n", "Product|Units / Mugs|120 / Vases|35"
	check(t, []example{
		{name: "one line", data: "Account,Checking\n\n" + ledger, want: ledgerRead},
		{name: "no gap", data: "Account,Checking\nOpening balance,1000.00\n" + ledger, want: ledgerRead},
		{name: "only numbers", data: "Account,Checking\nOpening balance,1000\nClosing balance,2700\n\n" + ledger, want: ledgerRead},
		{name: "unknown labels above dates", data: "Station,Oslo\nElevation,94\nSensor,T-100\n\n" + ledger, want: ledgerRead},
		{name: "and a balance below", data: "Account,Checking\n\n" + ledger + "\nClosing balance,1700", want: ledgerRead},
		{name: "above names", data: "Report,Units sold\nPeriod,May\n\n" + units, want: unitsRead},
		{name: "above words", data: "Report,Staff\nExported by,Ann\n\nName,Town\nBo,Rome", want: "Name|Town / Bo|Rome"},
		{name: "above words, with no gap", data: "Report,Stock\nPeriod,May\nname,town\nBo,Rome", want: "name|town / Bo|Rome"},
		{name: "few known labels", data: "Meter,A-1029\nCustomer,Eva\nUnit,kWh\n\n" + ledger, want: ledgerRead},
		{name: "no rows", data: "Konto:;DE00 1234\nVon:;01.09.2026\n\nTag;Text;Betrag\n", want: "Tag|Text|Betrag"},
		{name: "a table is no heading", data: units + "\n" + ledger, want: unitsRead + " ?later_tables"},
		{name: "nor are units a header", data: "Day,Temp\n\ndate,°C\n2026-09-02,12", want: "Day|Temp ?later_tables"},
		{name: "nor is a gap in a list", data: "account,owner\nAcme,Ann\n\nGlobex,Bo\nInitech,Cy", want: "account|owner / Acme|Ann / Globex|Bo / Initech|Cy"},
	})
}

func TestWhatSurroundsATableOfWordsIsNotLoadedUnasked(t *testing.T) {
	const heading = "Account,Main\nCurrency,EUR\n\nItem,Town\n"
	check(t, []example{
		{name: "a heading on each page", data: heading + "1,Rome\n2,Oslo\n" + heading + "3,Bern", want: "Item|Town / 1|Rome / 2|Oslo / 3|Bern ?repeated_header"},
		{name: "a summary above", data: "Summary,Amount\nWon,5\nLost,7\n\nName,Town\nBo,Rome\nCy,Oslo", want: "Summary|Amount / Won|5 / Lost|7 ?later_tables"},
		{name: "a balance above", data: "Balance,1200,EUR\n\nName,Town,\nBo,Rome,", want: "Name|Town / Bo|Rome"},
		{name: "a heading without a gap", data: "Shop,Main\nTill,3\nName,Town\nBo,Rome", want: "Shop|Main / Till|3 / Name|Town / Bo|Rome ?skip_lines"},
		{name: "a title without a gap", data: "Acme,Staff list,May\nName,Town,Role\nBo,Rome,cook", want: "Acme|Staff list|May / Name|Town|Role / Bo|Rome|cook ?skip_lines"},
		{name: "a second table", data: "name,town\nBo,Rome\n\ncompany,city\nAcme,Oslo", want: "name|town / Bo|Rome ?later_tables"},
		{name: "a second table's title", data: "who,where\nBo,Rome\n,\nSuppliers,\nfirm,seat\nAcme,Oslo", want: "who|where / Bo|Rome ?footer"},
		{name: "a small first table", data: "name,town\nBo,Rome\nCy,Oslo\n\n" + stock, want: "name|town / Bo|Rome / Cy|Oslo ?later_tables"},
		{name: "a footer below gaps", data: "Item,Qty\nMugs,5\nBo,\nVases,7\nSource: the till,", want: "Item|Qty / Mugs|5 / Bo|~ / Vases|7 ?footer"},
	})
}

func TestNoAnswerLoadsOnlyAHeading(t *testing.T) {
	for _, heading := range []string{"Kauppa,Keskusta\nKassa,3\n", "Kauppa,Keskusta\nMyyjä,Anna\nKassa,3\n"} {
		results := answered(t, heading+"item,qty\na,1\nb,2", nil)
		if len(results) == 0 || results[0] != "item|qty / a|1 / b|2" || slices.ContainsFunc(results, func(got string) bool { return !strings.Contains(got, "b|2") }) {
			t.Errorf("below %q the answers give %q", heading, results)
		}
	}
}

// answered returns what a file gives with each way of answering its questions, or nothing if it raises none.
func answered(t *testing.T, data string, given option.Values) (results []string) {
	settings, err := Settings{}.WithValues(given)
	must(t, err)
	got := mustRead(t, inMemory("data", []byte(data)), settings)
	at := slices.IndexFunc(got.notes, func(n Note) bool { return n.Ask })
	if at < 0 && len(given) > 0 {
		return []string{got.String()}
	}
	if at < 0 {
		return nil
	}
	for _, answer := range got.notes[at].Remedies {
		setting := answer.Settings[0]
		values := option.Values{}
		maps.Copy(values, given)
		values[strings.TrimPrefix(setting.Key, "in.parser.")] = setting.Value
		results = append(results, answered(t, data, values)...)
	}
	return results
}

// One of the answers gives the table that was meant.
func TestARowInDoubtRaisesAQuestion(t *testing.T) {
	for data, want := range map[string]string{
		"Shop,Acme,Money,USD\nZone,PST,Team,Growth\nBoss,Ann,Site,Rome\n\n" + stock: stockRead,
		"Account,Business,EUR\n" + stock:                                            stockRead,
		"town,people\nx,100\ny,200\n\n" + stock:                                     stockRead,
		stock + "\ntown,people\nx,100":                                              stockRead,
		"Boss,Ann\nwho,where,job\nBo,Rome,cook":                                     "who|where|job / Bo|Rome|cook",
		"item,qty,cost\nName,Number,Price\na,1,2.5":                                 "item|qty|cost / a|1|2.5",
		"item,qty,\n,2025,2026\na,1,2":                                              "item|qty| / a|1|2",
		stock + ",Subtotal,6.5\n,VAT,1.3\n":                                         stockRead,
		"item,cost\nRent,800.55\nFood,312\nTotal,1112.55\nBudget,1500\nLeft,387.5":  "item|cost / Rent|800.55 / Food|312",
		"day,item,n\nSales,,\n2026-09-14,a,1\n2026-09-15,b,2":                       "day|item|n / 2026-09-14|a|1 / 2026-09-15|b|2",
		"day,who,n,unit\n2026-09-14,a,1,EUR\n2026-09-15,b,2,EUR\nSaldo,,30,EUR":     "day|who|n|unit / 2026-09-14|a|1|EUR / 2026-09-15|b|2|EUR",
		"who,first,second\nAnn,A,A\nBo,27,88":                                       "who|first|second / Ann|A|A / Bo|27|88",
		"t,strain,force\ns,1,N\n0.1,0.001,20.5":                                     "t|strain|force / 0.1|0.001|20.5",
		"0,1,2\n0.15,0.22,0.91":                                                     "0|1|2 / 0.15|0.22|0.91",
		"Class,7B,\nFirst,Last,House\nAnn,Ray,Red":                                  "First|Last|House / Ann|Ray|Red",
		"Style,36,38,40\nLoafer,5,9,2":                                              "Style|36|38|40 / Loafer|5|9|2",
		"Guests,,Updated today,\nwho,where,seat,diet\nLee,Rome,Red,Vegan":           "who|where|seat|diet / Lee|Rome|Red|Vegan",
		"Account,12345678,GBP\n2026-09-14,Tea,-4.5\n2026-09-15,Pay,500":             "c0|c1|c2 / 2026-09-14|Tea|-4.5 / 2026-09-15|Pay|500",
		stock + ",3,6.5":                                                        stockRead,
		stock + "Total,9,9":                                                     stockRead,
		stock + "Note: call the bank,,":                                         stockRead + " / Note: call the bank|~|~",
		"Page,Users\n/a,500\n/b,300\nTotals,750":                                "Page|Users / /a|500 / /b|300",
		"Tili,FI12 3456\nAlkusaldo,100\nLoppusaldo,200\n\n" + stock:             stockRead,
		stock + "Acme Ltd,,":                                                    stockRead,
		stock + "Mary Jane van Watson,,":                                        stockRead + " / Mary Jane van Watson|~|~",
		stock + "Thank you,,":                                                   stockRead,
		"n,mass\n1,10.1\n2,10.5\n3,10.3\nMean,10.3\nSD,0.2\nN,3":                "n|mass / 1|10.1 / 2|10.5 / 3|10.3",
		"id,n\n101,6\n102,7\nKaikki,13":                                         "id|n / 101|6 / 102|7",
		"item,qty\na,120\nb,30\nAverage,75\nMin,30\nMax,120":                    "item|qty / a|120 / b|30",
		"item,qty\nNorth Total,35\na,10\nb,25\nSouth Total,12\nc,4\nd,9":        "item|qty / a|10 / b|25 / c|4 / d|9",
		"grade,n\nGood,10\nPoor,20\nAverage,70":                                 "grade|n / Good|10 / Poor|20 / Average|70",
		"Club,2026\nChess,31\nJudo,44":                                          "Club|2026 / Chess|31 / Judo|44",
		"Pupil,11/2/2026\nAbe,P\nBel,A":                                         "Pupil|11/2/2026 / Abe|P / Bel|A",
		stock + "Subtotal,,6.5\nVAT,,1.3\nTotal,,7.8":                           stockRead,
		stock + "Total,=SUM(B2:B3),=SUM(C2:C3)":                                 stockRead,
		stock + "[a],Small sample,":                                             stockRead,
		"Device,F-6\nUser,sm\nScans,32\ncm,T\n4000,99\n3500,84":                 "cm|T / 4000|99 / 3500|84",
		"a,in,n\nA,EUR,1\nB,USD,25\nC,EUR,4\nTotal EUR,EUR,5\nTotal USD,USD,25": "a|in|n / A|EUR|1 / B|USD|25 / C|EUR|4",
		"When,Q1\nStart Date,Who are you?\n2026-09-14,Ann\n2026-09-15,Bo":       "When|Q1 / 2026-09-14|Ann / 2026-09-15|Bo",
		"word\nx\nword":                                                         "word / x / word",
	} {
		if results := answered(t, data, nil); !slices.Contains(results, want) {
			t.Errorf("%q gives %q", data, results)
		}
	}
}

func TestAmountsAreNoUnits(t *testing.T) {
	check(t, []example{
		{name: "bounds", data: "name,share,lost\nBrand,< 10%,> 90%\nVideo,33%,12%", want: "name|share|lost / Brand|< 10%|> 90% / Video|33%|12%"},
		{name: "millions", data: "name,in,out\nNails,$1.2M,$300K\nBolts,$400,$80", want: "name|in|out / Nails|$1.2M|$300K / Bolts|$400|$80"},
		{name: "a grade", data: "grade,price\nA,<$5\nB,$10\nC,$20", want: "grade|price / A|<$5 / B|$10 / C|$20"},
		{name: "a name that starts so", data: "name,clicks\nAll Saints,7\nBrand,50\nVideo,30", want: "name|clicks / All Saints|7 / Brand|50 / Video|30"},
	})
}

func TestNoRowThatMayBeDataIsLeftOutUnasked(t *testing.T) {
	for _, data := range []string{
		stock + "Copyright Clearance Center,,", stock + "Note: call the bank,,", stock + "* buy milk,,", stock + "Page 3 Media,,",
		stock + "\nMary Jane Watson", stock + "Total", stock + "\nTotal,,", stock + ",did not attend,", stock + "Note: x, 5, 6",
		stock + "Source: web,,\nDee,,", "Acme Corp\n\n" + stock + "Acme Corp,,", stock + "\nDee,,\nSource: the till",
		"sku,qty\n1001,3\n1002,4\nto be assigned,", "title,hits\nHome,5\nAbout,4\n\nPage 2,7", "key,value\nName:,Ann\nNotes:,likes tea",
		"task,owner\nNote: a,\nwrite,Bo\n\nNote: b,", "page,hits\nPage 1,5\nPage 2,", "level,files\nPublic,5\nConfidential,",
		"code,label\n---,\nA,one", "op,alt\n===,==\n<,lt", "item,size\nshirt,L\nshoe,42",
		"source,target\ncat,chat\nsource,target", "A,B,C\nA,A,C\nA,B,C", "word\nword\nTotal\nPage 2\n# x",
		"#Ref: order,qty\n#A: 1,5\n#B: 2,6", "#id,name,qty\n#1,a,2\n#2,b,3\n# 3\n4,c,4", "#tags\n#go\nplain",
		"name,\nAnn,\nBo,\nCy,a note\nDee,", "name\nAnn\nBo\nSmith,John\nDoe,Jane\nLi,Wu\nKo,An",
		strings.Repeat("1,2\n", 10) + "\n" + stock, "name,note\nAnn,x\n\nBo,y\nCy,5\nDi,6", "Ann,5\nBo,6\n\nCy,unknown\nDi,7", "name,town,\nAnn,Rome,\n,,\nBo,Oslo,moved\nCy,Rome,",
	} {
		got := mustRead(t, inMemory("data", []byte(data)), Settings{})
		if got.skipped > 0 && !slices.ContainsFunc(got.notes, func(n Note) bool { return n.Ask }) {
			t.Errorf("%q: %v", data, got.notes)
		}
	}
	check(t, []example{
		{name: "a short row among marked ones", data: "# export\nrank,name,qty\n# 1,a,2\n# 2,b\n# 3,c,4", want: "rank|name|qty / # 1|a|2 / # 3|c|4 !4"},
	})
}

func TestTotals(t *testing.T) {
	long := "item,qty,cost\n" + strings.Repeat("a,1,2.5\n", 5000)
	var numbered strings.Builder
	for id := range 5000 {
		fmt.Fprintf(&numbered, "a,%d\n", id)
	}
	const sure, asked = false, true
	for _, c := range []struct {
		data   string
		totals int64
		asks   bool
	}{
		{stock + "Total (2 items),3,6.5", 1, sure},
		{"a;b\nx;1.200,5 €\ny;3 €\nGesamtsumme;1.203,5 €", 1, sure},
		{stock + "Total stock,3,6.5", 1, sure},
		{stock + "Grand Totals (2 records),3,6.5", 1, sure},
		{"Row Labels,Count of ID\nClosed,18\nOpen,7\nGrand Total,25", 1, sure},
		{"title,n,sales\nSummary,16,260\nCandle,10,200\nSoap,6,60", 1, sure},
		{"id,name,pay\n101,Ann,2000\n102,Bo,1500\nReport Totals,2 employees,3500", 1, sure},
		{stock + "Total/month,3,6.5", 1, sure},
		{stock + "合計金額,3,6.5", 1, sure},
		{"item,cost\na,12.5\nb,4\nAll,16.5", 1, sure},
		{stock + "Total,6.5", 1, sure},
		{"name,n,cost\nAll campaigns,80,350.5\nBrand,50,100\nVideo,30,250.5", 1, sure},
		{"qty,cost\n1,2.5\n2,4\nTotal,3,6.5", 1, sure},
		{"qty,cost\n1,2.5\n2,4\n3,6.5,Total", 1, sure},
		{",qty,cost\n,1,2.5\n,2,4\nTotal,3,6.5", 1, sure},
		{"a,b,c,d,n\nv,w,x,y,1\nv,w,x,y,2\n,,,Total,3", 1, sure},
		{"who,hours\nAnn,1:45\nBo,0:30\nTOTAL,2:15", 1, sure},
		{stock + "Total,3,6.5\nAverage,1.5,3.25", 2, sure},
		{stock + "Total: Search,3,6.5\nTotal: Account,9,20", 2, sure},
		{"x,y,z,name\n1,2,3,a\n4,5,6,b\n5,7,9,Total: Search\n5,7,9,Total: Account", 2, sure},
		{"item,qty\nTotal,3\na,1\nb,2", 1, sure},
		{"item,qty\na,100\nb,25\nEast Total,125\nc,7\nWest Total,7", 2, sure},
		{"land,item,n\nDE,a,100\nDE,b,51\nDE,Ergebnis,151\nFR,a,20\nFR,Ergebnis,20\nIT,a,7\nIT,b,8\nIT,Ergebnis,15", 3, sure},
		{"area,item,qty\nN,a,1\nN,b,2\nN,Total,3\nS,a,4\nS,b,5\nS,Total,9", 2, sure},
		{"area,item,qty\nN,a,1\nN,b,2\nN Total,,3\nS,a,4\nS Total,,4\nGrand Total,,7", 3, sure},
		{"item,qty\na,10\nb,20\nTotal,30\nc,4\nd,8\nTotal,12", 2, sure},
		{"item,qty\na,10\nSubtotal,10\nMax,4\nSubtotal,4", 2, sure},
		{"a;b\nx;1.204\ny;96\nGesamt;1.300", 1, sure},
		{"firm,n\nEni,10\nTotal,4\nMax,20\nTotal,34", 1, sure},
		{long + "Total,5000,12500", 1, sure},
		{stock + "Σύνολο,3,6.5", 1, sure},
		{long + "Total,5000,12500\n" + strings.Repeat("b,2,1\n", 9), 1, sure},
		{long + "Subtotal,5000,12500\n" + strings.Repeat("b,2,1\n", 300) + "Subtotal,600,300\nTotal,5600,12800", 3, sure},

		{stock + "Grand total:,9,9", 1, asked},
		{stock + ",3,6.5", 1, asked},
		{"name,score\nA,10\nB,20\nC,61\nAverage,30.3", 1, asked},
		{stock + "c,4,1\nKaikki,7,7.5", 1, asked},
		{long + ",5000,12500", 1, asked},
		{long + "Total,5001,12501", 1, asked},
		{"firm,n\nEni,100\nBP,118\nTotal,218\n" + strings.Repeat("Shell,40\n", 6), 1, asked},
		{"page,views,rate\n/a,1200,4%\n/b,300,5%\n/c,100,6%\n,1950,4.4%", 1, asked},
		{"firm,land,n\nEni,IT,10\nBP,UK,20\nTotal,FR,30", 1, asked},
		{"key,title,points,sprint\nA-1,Login,3,S1\nA-2,Cart,2,S1\nA-3,Total row overlaps,5,", 1, asked},
		{"class,score\nA,71\nB,84\nC,65\nTotal,73.3", 1, asked},
		{"item,qty\na,120\nb,35\nc,61\nTotal,155", 1, asked},
		{"item,qty\na,120\nb,35\nTotal units,900", 1, asked},
		{"item,qty\na,120\nb,35\nc,90\nTotal sales,130", 1, asked},
		{"firm,sites,sales\nEni,2,10.5\nBP,5,20.5\nTotal,7,8.25", 1, asked},
		{"product,qty\nCrest,1\nOral-B,1\nColgate Total,2", 1, asked},
		{"right,bit\nread,1\nwrite,2\nexec,4\nall,7", 1, asked},
		{"page,users,rate\n/a,500,1.5%\n/b,300,4%\nTotal,640,2.1%", 1, asked},
		{"channel,rate\nMail,2%\nSearch,4.5%\nAds,1%\nTotal,3.4%", 1, asked},
		{"item,currency,cost\na,EUR,10\nb,EUR,25\nTotal,EUR,95", 1, asked},
		{"payee,sum\nRent,-800\nPay,2500.4\nTotal,1700.0\n", 1, asked},
		{"a;b\nx;499,6\ny;300,25\nz;200,5\nGesamt;1000", 1, asked},
		{"name,clicks,cost\n,50,12.5\nBrand,50,12.5", 1, asked},
		{long + "Total,60,70", 1, asked},
		{"day,ad,views\n2026-09-01,,175\n2026-09-01,a,100\n2026-09-01,b,75", 1, asked},
		{"day,ad,views\n2026-09-01,a,100\n2026-09-02,b,75\n2026-09-01,,175", 1, asked},
		{long + "Total Revenue,5400,13500", 1, asked},
		{"item,qty,cost\nWorld,5000,12500\n" + long[len("item,qty,cost\n"):], 1, asked},
		{"who,what,n\n" + strings.Repeat("Ann,a,3\nBo,b,5\n,,8\n", 50), 50, asked},
		{"dept,item,cost\n" + strings.Repeat("IT,cable,10.25\nIT,laptop,900\n,,910.25\n", 2000), 2000, asked},

		{"firm,land,n\nEni,IT,10\nBP,UK,20\nTotal,FR,90", 0, sure},
		{"firm,n\nShell,386\nBP,248\nTotal,218", 0, sure},
		{"firm,n\nShell,386\nBP,248\nEni,101\nTotal,218", 0, sure},
		{"firm,sales,staff,margin\nShell,386,90,5%\nBP,248,70,3%\nTotal,218,60,4.5%", 0, sure},
		{"firm,n\nEni,1\nBP,2\nTotal,9\nShell,4", 0, sure},
		{"firm,n\nTotal,9\nBP,2\nShell,4", 0, sure},
		{"id,firm\n1,Shell\n2,BP\n3,Total", 0, sure},
		{"id,film\n10,Alien\n20,Heat\n30,Total Recall", 0, sure},
		{"price,mail,flag\n1.5,a@example.com,0\n2.5,b@example.com,1\n,c@example.com,1", 0, sure},
		{"id,firm,n\n1,Eni,10\n2,BP,20\n3,Total,7", 0, sure},
		{long + ",1,2.5", 0, sure},
		{"name,id\n" + numbered.String() + "Total Energies,5001", 0, sure},
		{stock + "Total Energies,9,1", 0, sure},
		{stock + ",4,1", 0, sure},
		{"cost,n\nRent,1200\nFood,450\nTravel,500\nPower,250", 0, sure},
		{"rating,n\nPoor,1\nGood,2\nAverage,3\nAverage,5\nGood,2\nAverage,6", 0, sure},
		{"rating,age\n" + strings.Repeat("Poor,30\nGood,50\nAverage,40\n", 9) + strings.Repeat("Good,40\n", 6), 0, sure},
		{"day,memo,sum\n" + strings.Repeat("2026-01-05,a,50\n2026-01-06,b,50\n2026-01-07,c,100\n", 9), 0, sure},
		{"item,qty\na,1\nb,2\nc,3\nd,6", 0, sure},
		{"item,qty\na,100\nb,50\nc,150\nd,20", 0, sure},
		{"sex,year,n\nTotal,2025,1\nTotal,2026,2", 0, sure},
		{"day,payee,sum\n2026-01-01,Shell,1\n2026-01-02,Total,5", 0, sure},
	} {
		file := inMemory("data", []byte(c.data))
		unset, skipped, kept := mustRead(t, file, Settings{}), mustRead(t, file, Settings{TotalsRow: "skip"}), mustRead(t, file, Settings{TotalsRow: "keep"})
		if strings.Contains(unset.String(), "?") != c.asks || unset.skipped != c.totals || len(unset.rejects) > 0 ||
			strings.Contains(skipped.String(), "?") || skipped.skipped != c.totals || kept.skipped != 0 {
			t.Errorf("%q: notes %v, and %d skipped", c.data[max(0, len(c.data)-80):], unset.notes, unset.skipped)
		}
	}
}

func TestTotalsAtAnyPlaceInABatch(t *testing.T) {
	for rows := 4093; rows < 4099; rows++ {
		for _, label := range []string{"Total", ""} {
			file := inMemory("data", fmt.Appendf(nil, "a,b\n%s%s,%d\n\nSource: us\n", strings.Repeat("x,1\n", rows), label, rows))
			if got := mustRead(t, file, Settings{TotalsRow: "skip"}); len(got.rows) != rows || got.skipped != 2 {
				t.Errorf("%d rows: got %d and %d skipped", rows, len(got.rows), got.skipped)
			}
		}
	}
}

func TestAFooterIsFoundBelowManySparseRows(t *testing.T) {
	const rows = 5000
	for _, row := range []string{"7,,\n", "Ann,5,\n"} {
		got := mustRead(t, inMemory("data", []byte("a,b,c\n"+strings.Repeat(row, rows)+"Source: the till,,\n* provisional,,")), Settings{Footer: "skip"})
		if len(got.rows) != rows || got.skipped != 2 {
			t.Errorf("below %q: %d rows and %d skipped", row, len(got.rows), got.skipped)
		}
	}
}

func TestAPlainRowOfUnitsIsLeftOut(t *testing.T) {
	for _, units := range []string{",pcs,EUR", "-,[St.],(€/kg)", ",kg,", ",-,-", "name,kg,m/s", ",Anzahl,Anzahl", ",degT,hPa", "Unit,%,°C"} {
		file := inMemory("data", []byte(strings.Replace(stock, "\n", "\n"+units+"\n", 1)))
		if got := mustRead(t, file, Settings{}); got.String() != stockRead || got.skipped != 1 {
			t.Errorf("%s: %s", units, got)
		}
	}
}

func TestLinesAboveTheTableCountAsSkipped(t *testing.T) {
	file := inMemory("data", []byte("Stock\nMay\n\n"+stock))
	for _, settings := range []Settings{{}, {SkipLines: new(3)}} {
		if got := mustRead(t, file, settings); got.skipped != 2 {
			t.Errorf("%d skipped with %v", got.skipped, settings.Values())
		}
	}
}

// Wherever a report's pages and the batches end, it gives the rows of the bare table.
func TestAReportReadsAsItsBareTable(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 1))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	for round := range 24 {
		const header = "item,qty,note\n"
		title := pick("", "Stock\n\n", "Stock,,\nPrinted:,today,\n,,\n", "# Stock, May\n# \n")
		footer := pick("", "(7 rows)\n", "\nGenerated on Monday, by us\n", "\nPage 1,,\n", ",,\nSource: the till,,\n* provisional,,\n")
		bare, report, line := header, "", 0
		for range 1 + random.IntN(3) {
			var rows strings.Builder
			sum := 0
			for range []int{2, 150, 4090}[round%3] + random.IntN(8) {
				line++
				sum += line
				fmt.Fprintf(&rows, "%s,%d,%s\n", pick("nail", "item", "Totality"), line, pick("", "qty", `"a, b"`))
			}
			bare, report = bare+rows.String(), report+title+header+rows.String()+pick("", fmt.Sprintf("Total,%d,\n", sum))+footer
		}
		want, got := mustRead(t, inMemory("bare", []byte(bare)), Settings{}), mustRead(t, inMemory("report", []byte(report)), Settings{})
		if got.String() != want.String() || len(got.rejects) > 0 || len(want.rows) != line {
			t.Fatalf("%d rows of %d, with title %q and footer %q: %v", len(got.rows), line, title, footer, got.notes)
		}
	}
}
