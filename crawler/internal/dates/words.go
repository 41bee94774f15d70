package dates

import (
	"strings"
	"time"
	"unicode/utf8"
)

// monthNames lists each month's names and inflections, between spaces, in
// English, French, German, Spanish, Catalan, Portuguese, Italian, Romanian,
// Dutch, the Nordic languages, Polish, Czech, Slovak, Hungarian, Turkish,
// Indonesian, Greek, Russian, Ukrainian, Bulgarian, Arabic and Chinese.
//
//nolint:misspell // these are not English
func monthNames() [12]string {
	return [...]string{
		" january janvier januar jänner enero gener janeiro gennaio ianuarie januari tammikuuta styczeń stycznia leden ledna januára ocak ιανουαρίου январь января січень січня януари يناير 一月 ",
		" february février fevrier februar febrero febrer fevereiro febbraio februarie februari helmikuuta luty lutego únor února februára şubat subat φεβρουαρίου февраль февраля лютий лютого февруари فبراير 二月 ",
		" march mars märz maerz mrz marzo març março marco martie maart mrt marts maaliskuuta marzec marca březen března március mart maret mar μαρτίου март марта березень березня مارس 三月 ",
		" april avril abril aprile aprilie huhtikuuta kwiecień kwietnia duben dubna apríla április nisan απριλίου апрель апреля квітень квітня април أبريل 四月 ",
		" may mai mayo maig maio maggio mei maj maí toukokuuta maja květen května máj mája május mayıs mayis μαΐου май мая травень травня مايو 五月 ",
		" june juin juni junio juny junho giugno iunie júní kesäkuuta czerwiec czerwca červen června čvn jún júna június haziran ιουνίου июнь июня червень червня юни يونيو 六月 ",
		" july juillet juli julio juliol julho luglio iulie júlí heinäkuuta lipiec lipca červenec července čvc júl júla július temmuz ιουλίου июль июля липень липня юли يوليو 七月 ",
		" august août aout agosto agost augustus augusti ágúst elokuuta sierpień sierpnia srpen srpna augusta augusztus ağustos agustos agustus agt αυγούστου август августа серпень серпня أغسطس 八月 ",
		" september septembre septiembre setiembre setembre setembro settembre septembrie syyskuuta wrzesień września září septembra szeptember eylül eylul σεπτεμβρίου сентябрь сентября вересень вересня септември سبتمبر 九月 ",
		" october octobre oktober octubre outubro ottobre octombrie lokakuuta październik października říjen října október októbra ekim οκτωβρίου октябрь октября жовтень жовтня октомври أكتوبر 十月 ",
		" november novembre noviembre novembro noiembrie nóvember marraskuuta listopad listopada listopadu novembra kasım kasim νοεμβρίου ноябрь ноября нояб листопад листопада ноември نوفمبر 十一月 ",
		" december décembre decembre dezember diciembre desembre dezembro dicembre decembrie desember joulukuuta grudzień grudnia prosinec prosince decembra aralık aralik δεκεμβρίου декабрь декабря грудень грудня декември ديسمبر 十二月 ",
	}
}

// monthOf returns the month that a lower-case word names or abbreviates, or 0
// if that is none or more than one.
func monthOf(word string) time.Month {
	if i := strings.Index("jan feb mar apr may jun jul aug sep oct nov dec", word); len(word) == 3 && i >= 0 {
		return time.Month(i/4 + 1)
	}
	switch word {
	case "mon", "tue", "wed", "thu", "fri", "sat", "sun": // too common to look up
		return 0
	}
	var found time.Month
	matches, prefix := 0, " "+word
	for i, names := range monthNames() {
		if strings.Contains(names, prefix+" ") {
			return time.Month(i + 1)
		}
		if strings.Contains(names, prefix) {
			found = time.Month(i + 1)
			matches++
		}
	}
	if matches != 1 || utf8.RuneCountInString(word) < 3 {
		return 0
	}
	return found
}

type meridiem uint8

const (
	noMeridiem meridiem = iota
	am
	pm
)

// meridiemOf reads am and pm. Chinese and Japanese join them to the word before.
func meridiemOf(word string) meridiem {
	switch word {
	case "am", "오전", "öö", "πμ":
		return am
	case "pm", "오후", "ös", "μμ":
		return pm
	}
	switch {
	case strings.HasSuffix(word, "上午"), strings.HasSuffix(word, "凌晨"), strings.HasSuffix(word, "午前"):
		return am
	case strings.HasSuffix(word, "下午"), strings.HasSuffix(word, "晚上"), strings.HasSuffix(word, "午後"):
		return pm
	}
	return noMeridiem
}

// adjust returns an hour on the 24-hour clock.
func (m meridiem) adjust(hour int) int {
	switch {
	case m == am && hour == 12:
		return 0
	case m == pm && hour < 12:
		return hour + 12
	}
	return hour
}

func isHourUnit(word string) bool {
	switch word {
	case "h", "u", "時", "时", "点", "點", "시":
		return true
	}
	return false
}

func isMonthUnit(p piece) bool { return p.before == "" && (p.word == "月" || p.word == "월") }
