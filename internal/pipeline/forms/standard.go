package forms

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/currency"

	"quire/internal/document"
)

const currencyPattern = `\p{Sc}|[A-Z]{1,3}\p{Sc}|[A-Z]{3}|RM|zł|Kč|kr\.?`

var (
	loneCurrency = regexp.MustCompile(`^(?:\p{Sc}|RM|USD|EUR|GBP|CHF)$`)
	amount       = regexp.MustCompile(`^([-−(]?) ?(` + currencyPattern + `)? ?([-−]?)(\d[\d.,'’ ]*\d|\d) ?(` + currencyPattern + `)?(\)|-)?$`)
	// Digits are in groups of three, or of two before the last three as in India.
	grouped     = regexp.MustCompile(`^(?:\d+|\d{1,3}(?:[.,'’ ]\d{3})+|\d{1,2}(?:,\d\d)+,\d{3})$`)
	numericDate = regexp.MustCompile(`\b(\d{1,4}) ?[-/.年] ?(\d{1,2}) ?[-/.月] ?(\d{1,4})\b`)
	speltDate   = regexp.MustCompile(`(?i)^(?:\pL+, )?(?:(\d{1,2})(?:st|nd|rd|th|er|\.|º)?[- ](?:de |of )?(\pL{3,})|` +
		`(\pL{3,})\.? (\d{1,2})(?:st|nd|rd|th)?)\.?,?[- ](?:de )?(\d{4})\b`)
	// numberLabel names a number without needing a colon.
	numberLabel = regexp.MustCompile(`(?i)(?:\b(?:no|nr|number|id|date|tel|fax|phone)\.?|[#№]|n°)$`)
)

// months has how each starts in English, German, French, Spanish, Italian, Portuguese and Dutch. Those that start alike are longer.
var months = [][]string{
	{"jan", "jän", "ene", "gen"},
	{"feb", "fév", "fev"},
	{"mar", "mär", "maa", "mrt"},
	{"apr", "avr", "abr"},
	{"may", "mai", "mag", "mei"},
	{"jun", "juin", "giu"},
	{"jul", "juil", "lug"},
	{"aug", "aoû", "ago"},
	{"sep", "set"},
	{"oct", "okt", "ott", "out"},
	{"nov"},
	{"dec", "dez", "déc", "dic"},
}

// signs are those of one currency only. A dollar, a yen or a crown may be any of several.
var signs = map[string]string{
	"€": "EUR", "£": "GBP", "₹": "INR", "₴": "UAH", "₽": "RUB", "₺": "TRY", "₪": "ILS", "₩": "KRW", "₱": "PHP", "₫": "VND", "฿": "THB",
	"RM": "MYR", "zł": "PLN", "Kč": "CZK", "US$": "USD", "R$": "BRL", "A$": "AUD", "C$": "CAD", "HK$": "HKD", "S$": "SGD",
}

// isFigure reports whether a text is a date, or an amount that has a currency or cents.
func isFigure(text string) bool {
	match := amount.FindStringSubmatch(text)
	return match != nil && isMoney(match) || isAtStart(numericDate, text) || speltDate.MatchString(text)
}

func isAtStart(pattern *regexp.Regexp, text string) bool {
	at := pattern.FindStringIndex(text)
	return at != nil && at[0] == 0
}

func isMoney(match []string) bool {
	digits, unit := match[4], match[2]+match[5]
	if _, err := currency.ParseISO(unit); len(unit) == 3 && strings.Trim(unit, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") == "" && err != nil {
		return false
	}
	return unit != "" || strings.LastIndexAny(digits, ".,") == len(digits)-len(".00") && len(digits) > len(".00")
}

// style is what the rest of a page shows of how it writes dates.
type style struct{ dayFirst, monthFirst bool }

func styleOf(text string) (s style) {
	for _, match := range numericDate.FindAllStringSubmatch(text, -1) {
		if a, b := number(match[1]), number(match[2]); len(match[1]) <= 2 {
			s.dayFirst, s.monthFirst = s.dayFirst || isDay(a) && isMonth(b), s.monthFirst || isDay(b) && isMonth(a)
		}
	}
	return s
}

func number(digits string) int {
	n, _ := strconv.Atoi(digits) // the patterns let only a few digits through
	return n
}

func isMonth(n int) bool { return 1 <= n && n <= int(time.December) }

// isDay reports whether a number can only be a day.
func isDay(n int) bool { return int(time.December) < n && n <= 31 }

func (s style) standardise(field *document.Field) {
	if field.Date = s.date(field.Value); field.Date == "" {
		field.Amount, field.Currency = standardAmount(field.Value)
	}
}

// date leaves a year of two digits alone: it gives neither the century nor the order.
func (s style) date(text string) string {
	var year, month, day int
	if match := speltDate.FindStringSubmatch(text); match != nil {
		name := strings.ToLower(match[2] + match[3])
		year, day = number(match[5]), number(match[1]+match[4])
		month = 1 + slices.IndexFunc(months, func(starts []string) bool {
			return slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(name, start) })
		})
	} else if isAtStart(numericDate, text) {
		match := numericDate.FindStringSubmatch(text)
		switch a, b, c := number(match[1]), number(match[2]), number(match[3]); {
		case len(match[1]) == 4:
			year, month, day = a, b, c
		case len(match[3]) != 4:
		case isDay(b) || !isDay(a) && s.monthFirst && !s.dayFirst:
			year, month, day = c, a, b
		case isDay(a), a == b, s.dayFirst && !s.monthFirst, strings.Contains(match[0], "."): // nobody writes the month first with stops
			year, month, day = c, b, a
		}
	}
	standard := fmt.Sprintf("%04d-%02d-%02d", year, month, day)
	if _, err := time.Parse(time.DateOnly, standard); err != nil {
		return ""
	}
	return standard
}

// standardAmount leaves "1,250" alone, which is a thousand times more in one country than in another.
func standardAmount(text string) (decimal, code string) {
	match := amount.FindStringSubmatch(text)
	if match == nil || !isMoney(match) {
		return "", ""
	}
	whole, cents := match[4], ""
	if at := strings.LastIndexAny(whole, ".,"); at >= 0 && strings.Count(whole, whole[at:at+1]) == 1 {
		if whole, cents = whole[:at], "."+whole[at+1:]; len(cents) == len(".000") && !strings.ContainsAny(whole, ".,'’ ") && whole != "0" {
			return "", ""
		}
	}
	if !grouped.MatchString(whole) || !grouped.MatchString("0"+strings.TrimPrefix(cents, ".")) || (match[1] == "(") != (match[6] == ")") {
		return "", ""
	}
	if decimal = document.Fold(whole) + cents; match[1]+match[3]+match[6] != "" {
		decimal = "-" + decimal
	}
	unit := match[2] + match[5]
	if iso, err := currency.ParseISO(unit); err == nil {
		return decimal, iso.String()
	}
	return decimal, signs[unit]
}
