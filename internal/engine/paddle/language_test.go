package paddle_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/document"
	"quire/internal/document/pixels"
	"quire/internal/engine"
	"quire/internal/engine/paddle"
	"quire/internal/testkit/testdoc"
)

func TestCheckRefusesWhatNoModelCanSpell(t *testing.T) {
	e := paddle.New(options(t, 1))
	for tag := range strings.SplitSeq(",auto,en,de-de,en+fra,latin,ch,zh-hant,japan,ro,vi,sr-latn,en+uk,el", ",") {
		assert.NoError(t, e.Check(engine.Options{Lang: tag}), tag)
	}
	for _, tag := range []string{"ar", "grc", "ko", "hi", "th", "he", "yo", "kk", "en+he"} {
		assert.Equal(t, document.CodeUnsupportedLanguage, document.CodeOf(e.Check(engine.Options{Lang: tag})), tag)
	}
	alone := paddle.New(builtinOptions(t, 1))
	assert.NoError(t, alone.Check(engine.Options{Lang: "vi+ro"}))
	for _, tag := range []string{"zh", "en+ja", "eo"} {
		err := alone.Check(engine.Options{Lang: tag})
		require.Equal(t, document.CodeUnsupportedLanguage, document.CodeOf(err), tag)
		assert.Contains(t, document.AsError(err).Message, "quire setup")
	}
}

func TestLegalTextKeepsItsAccentsAndSigns(t *testing.T) {
	e := paddle.New(options(t, 1))
	for language, lines := range map[string][]string{
		"de": {"Gemäß § 823 schuldet der Käufer 1.250,00 € für Schäden.", "Die Kühlung beträgt 4 °C; Änderungen sind öffentlich."},
		"fr": {"Conformément au § 3 de l'arrêté n° 45, il paiera 1 500 €.", "L'État français a déjà reçu le maître d'hôtel en août."},
		"it": {"Ai sensi del § 4 la società è tenuta a versare € 2.300,00", "poiché da lunedì 1° gennaio non può più proseguire."},
	} {
		special := func(lines []string) string {
			return strings.Map(func(c rune) rune {
				if c < 0x80 {
					return -1
				}
				return c
			}, strings.Join(lines, ""))
		}
		img := newSheet(t, 1000, 160).write(serifFont, 28, 30, 60, lines...).Image
		for _, tag := range []string{language, "auto"} {
			page := read(t, e, img, engine.Options{Lang: tag})
			assert.Equal(t, special(lines), special(texts(page)), "%s as %s", language, tag)
			assert.Empty(t, page.Degraded)
		}
	}
}

func TestTheRecogniserIsPickedToSpellThePage(t *testing.T) {
	e := paddle.New(options(t, 1))
	for _, c := range []struct{ language, font, text string }{
		{"ja", japaneseFont, "この契約は署名した日から効力を生じます"},
		{"ro", serifFont, "Cumpărătorul plătește prețul în zece zile și rămâne"},
		{"zh", japaneseFont, "中国人民大学 Beijing 2024"},
	} {
		img := newSheet(t, 900, 100).write(c.font, 30, 30, 60, c.text).Image
		for _, tag := range []string{c.language, "auto"} {
			page := read(t, e, img, engine.Options{Lang: tag, Quality: engine.Fast})
			require.Len(t, page.Lines, 1)
			assert.Equal(t, strings.ReplaceAll(c.text, " ", ""), strings.ReplaceAll(page.Lines[0].Text, " ", ""), tag)
			assert.Empty(t, page.Degraded)
		}
	}
}

func TestVietnameseKeepsItsAccents(t *testing.T) {
	lines := []string{"Hợp đồng này có hiệu lực từ ngày được ký", "Tối hôm qua chúng tôi đã đi dạo ở phố cổ"}
	img := newSheet(t, 800, 150).write(serifFont, 30, 30, 60, lines...).Image
	withAndWithout(t, 1, func(t *testing.T, opts paddle.Options) {
		page := read(t, paddle.New(opts), img, best)
		assert.Greater(t, recall(page, strings.Join(lines, " ")), 0.9, texts(page))
		assert.Empty(t, page.Degraded)
	})
}

func TestSignsThatCostMoneyAreRead(t *testing.T) {
	lines := []string{
		"Paid ₴40.00 and ₹1,250.75 of €96.30", "Smoker: ☐ Yes ☑ No", "Account 4000000000006 is still open", "Er sagte „nein“ und ging",
	}
	withAndWithout(t, 1, func(t *testing.T, opts paddle.Options) {
		img := newSheet(t, 760, 260).write(sansFont, 30, 30, 60, lines...).Image
		for _, quality := range []engine.Options{balanced, best} {
			assert.Equal(t, lines, texts(read(t, paddle.New(opts), img, quality)), quality.Quality)
		}
	})
}

func TestTheWordListLeavesClearPrintAlone(t *testing.T) {
	lines := []string{"Ask Jonh Smyth or Mrs Teh at Harbor Bnak", "Order hcuse-41 from teh@exampel.org", "The invoise number is 1840"}
	img := newSheet(t, 860, 200).write(serifFont, 30, 30, 60, lines...).Image
	assert.Equal(t, lines, texts(read(t, paddle.New(builtinOptions(t, 1)), img, balanced)))
}

func TestCyrillicAndGreekAreReadAnyWayUp(t *testing.T) {
	withAndWithout(t, 1, func(t *testing.T, opts paddle.Options) {
		e := paddle.New(opts)
		for _, lines := range [][]string{
			{"Покупатель обязан оплатить товар", "в течение 10 дней с даты счёта", "ТОВАР"},
			{"Покупець її сплачує і повідомляє", "про це Київ та інші міста"},
			{"Ο αγοραστής οφείλει να πληρώσει", "το ποσό των 1.250,00 € σε δέκα ημέρες"},
		} {
			img := newSheet(t, 720, 190).write(sansFont, 28, 30, 60, lines...).Image
			for degrees, quality := range map[int]engine.Options{0: best, 90: balanced, 180: fast} {
				page := read(t, e, pixels.Rotate(img, degrees), quality)
				assert.Greater(t, recall(page, strings.Join(lines, " ")), 0.8, "turned by %d: %q", degrees, texts(page))
				assert.Equal(t, degrees, page.Turn)
				assert.Empty(t, page.Doubts)
			}
		}
	})
}

func TestEachWordOfALineIsInItsOwnScript(t *testing.T) {
	lines := append([]string{
		"Sold to ООО Северный ветер for 3000", "The CEO Иванов wrote from Zürich", "Shipped to Θεσσαλονίκη by sea",
	}, letter...)
	withAndWithout(t, 1, func(t *testing.T, opts paddle.Options) {
		page := read(t, paddle.New(opts), newSheet(t, 860, 380).write(serifFont, 28, 30, 60, lines...).Image, balanced)
		assert.Equal(t, strings.ToLower(strings.Join(lines, "\n")), strings.ToLower(strings.Join(texts(page), "\n")))
	})
}

func scriptsInDoubt(page *document.Page) (scripts []string) {
	for _, doubt := range page.Doubts {
		scripts = append(scripts, doubt.Script)
	}
	return scripts
}

func TestAScriptThatNoModelHasIsReported(t *testing.T) {
	withAndWithout(t, 1, func(t *testing.T, opts paddle.Options) {
		e := paddle.New(opts)
		img := newSheet(t, 720, 150).write(sansFont, 28, 30, 60, "הקונה ישלם את המחיר במלואו", "בתוך עשרה ימי עבודה").Image
		for degrees, quality := range map[int]engine.Options{0: best, 90: fast, 180: fast} {
			page := read(t, e, pixels.Rotate(img, degrees), quality)
			assert.Len(t, page.Doubts, 2, "turned by %d", degrees)
			assert.Contains(t, scriptsInDoubt(page), "hebrew", "turned by %d", degrees)
			assert.Empty(t, page.Lines)
		}
		img, _ = testdoc.Noisy(6)
		assert.Empty(t, read(t, e, img, fast).Doubts, "poor print is not another script")
	})
}

func TestForeignWordsOnALatinPageAreListedOrRead(t *testing.T) {
	img := newSheet(t, 860, 380).write(serifFont, 28, 30, 60, letter...).
		write(sansFont, 28, 30, 260, "Buyer: המחיר במלואו").write(japaneseFont, 30, 30, 330, "北京市海淀区").Image

	alone := read(t, paddle.New(builtinOptions(t, 1)), img, balanced)
	assert.Equal(t, append(letter, "Buyer:"), texts(alone))
	require.Equal(t, []string{"hebrew", "han"}, scriptsInDoubt(alone))
	assert.InDelta(t, 130, alone.Doubts[0].Quad[0][0], 12, "the stretch starts after the label")

	helped := read(t, paddle.New(options(t, 1)), img, fast)
	assert.Equal(t, append(letter, "Buyer:", "北京市海淀区"), texts(helped))
	assert.Equal(t, []string{"hebrew"}, scriptsInDoubt(helped))
}
