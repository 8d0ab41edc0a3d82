package wordlist

import (
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var sentences = map[string]string{
	"bg":  "плащането трябва да бъде извършено преди края на месеца",
	"el":  "η πληρωμή πρέπει να γίνει πριν από το τέλος του μήνα",
	"mk":  "плаќањето мора да се изврши пред крајот на месецот",
	"ru":  "оплата должна быть произведена до конца месяца",
	"uk":  "оплату потрібно здійснити до кінця місяця",
	"ca":  "el pagament s ha de fer abans que acabi aquest mes amb una transferència",
	"cs":  "platba musí být provedena před koncem měsíce na účet který jsme vám poslali",
	"da":  "betalingen skal ske inden udgangen af måneden ellers sender vi noget igen",
	"de":  "die Zahlung muss vor dem Ende des Monats auf unser Konto erfolgen",
	"en":  "the payment has to be made before the end of the month",
	"es":  "el pago debe hacerse antes del fin de mes y sin ningún descuento",
	"fi":  "maksu on suoritettava ennen kuukauden loppua meidän tilille",
	"fil": "ang bayad ay dapat gawin bago matapos ang buwan",
	"fr":  "le paiement doit être fait avant la fin du mois",
	"hu":  "a fizetést a hónap vége előtt kell teljesíteni és nem később",
	"id":  "pembayaran harus dilakukan sebelum akhir bulan karena kantor tidak bisa menunggu",
	"is":  "greiðslan þarf að berast fyrir lok mánaðarins",
	"it":  "il pagamento deve essere fatto prima della fine del mese",
	"lt":  "mokėjimas turi būti atliktas iki mėnesio pabaigos",
	"lv":  "maksājums ir jāveic līdz mēneša beigām",
	"ms":  "bayaran mesti dibuat sebelum hujung bulan kerana pejabat tidak mahu menunggu",
	"nb":  "betalingen må skje innen slutten av måneden ellers sender vi noe igjen",
	"nl":  "de betaling moet voor het einde van de maand worden gedaan",
	"pl":  "płatność musi być dokonana przed końcem miesiąca",
	"pt":  "o pagamento não pode ser feito depois do fim do mês",
	"ro":  "plata trebuie făcută înainte de sfârșitul lunii",
	"sh":  "plaćanje se mora izvršiti prije kraja mjeseca što je uvijek tako",
	"sk":  "platba musí byť vykonaná pred koncom mesiaca na účet ktorý sme vám poslali",
	"sl":  "plačilo mora biti izvedeno pred koncem meseca in tudi zdaj",
	"sv":  "betalningen måste göras före slutet av månaden",
	"tr":  "ödeme ay sonundan önce yapılmalı ve İstanbul için geçerlidir",
	"vi":  "việc thanh toán phải được thực hiện trước cuối tháng",
}

func TestEveryListFindsItsLanguage(t *testing.T) {
	files, err := os.ReadDir("lists")
	require.NoError(t, err)
	all := slices.Concat(languages[:]...)
	require.Len(t, all, len(files)-1, "each file but the README is embedded")
	for _, l := range all {
		assert.Equal(t, l.code, Identify(strings.Fields(sentences[l.code]), nil).Languages()[0])
	}
}

func TestAPageMayHaveSeveralLanguages(t *testing.T) {
	words := strings.Fields(sentences["de"] + " " + sentences["fr"])
	assert.ElementsMatch(t, []string{"de", "fr"}, Identify(words, nil).Languages()[:2])
	assert.Equal(t, []string{"sh", "en"}, Identify(nil, []string{"hr"}).Languages())
	assert.Empty(t, Identify(words, []string{"sw"}).Languages())
	assert.Equal(t, "en", Identify(nil, nil).Languages()[0])
}

func TestChancesFollowUseAndThenSpelling(t *testing.T) {
	english, german := Identify(nil, []string{"en"}), Identify(nil, []string{"de"})
	ranked := []string{"the", "house", "harbour", "flimbering", "flxmbqrzng"}
	for i, word := range ranked[1:] {
		assert.Greater(t, english.Chance(ranked[i], true), english.Chance(word, true), word)
	}
	assert.InDelta(t, 0.05, english.Chance("The", true), 0.01)
	assert.Equal(t, german.Chance("STRASSE", true), german.Chance("Straße", true))
	assert.Greater(t, english.Chance("conv", false), english.Chance("conv", true), "the start of a word")
}

func TestNonsenseIsNotListed(t *testing.T) {
	english, random := Identify(nil, []string{"en"}), rand.New(rand.NewPCG(1, 1))
	assert.True(t, english.Lists("Harbour"))
	for range 20_000 {
		word := make([]byte, 12)
		for i := range word {
			word[i] = byte('a' + random.IntN(26))
		}
		require.False(t, english.Lists(string(word)), string(word))
	}
}
