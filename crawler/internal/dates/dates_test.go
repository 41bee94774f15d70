package dates

import (
	"testing"
	"time"
)

func dateCases() map[string][]string {
	return map[string][]string{
		"2026-07-06T13:00:00Z": {
			"Mon, 06 Jul 2026 13:00:00 GMT", "Mon, 6 Jul 26 13:00 Z", "Fri, 06 JUL 2026 13:00:00 -0000", "Mon,06 Jul 2026 09:00:00 EDT",
			"Mon, 06 Jul 2026 22:00:00 JST", "06 Jul 2026 16:00:00 MSK", "06 Jul 2026 23:00:00 AEST", "06 Jul 2026 18:30 IST",
			"06 Jul 2026 15:00:00 +02:00", "06 Jul 2026 15:00:00 GMT+2", "06 Jul 2026 09:00:00 -400", "06 Jul 2026 15:00:00 0200",
			"06 Jul 2026 15:00:00 +0200 (CEST)", "06 Jul 2026 15:00 Europe/Paris", "July 6th, 2026 at 9 a.m. ET",
			"Monday, July 6, 2026 - 13:00", "Mon, Jul 06 2026 01:00:00 PM", "Mon Jul  6 09:00:00 EDT 2026", "Mon Jul 06 09:00:00 -0400 2026",
			"Mon Jul 06 2026 15:00:00 GMT+0200 (Central European Summer Time)", "Monday, 06-Jul-26 13:00:00 GMT",
			"2026-07-06T13:00", "2026-07-06 13:00:00", "2026-07-06T13:00:00.999Z", "2026-07-06T18:30:00.123+0530", "2026-07-06T10:00:00-03",
			"2026-07-06T14:00:00+01:0", "2026-07-06 16:00:00 +0300 +03", "2026-07-06 13:00:00 +0000 UTC", "2026/7/6 13:00",
			"2026-07-06T15:00:00+02:00:00", "06 Jul 2026 13:00:00 00",
			"20260706T130000Z", "20260706130000", "1783342800", "1783342800000",
			"06.07.2026 13:00", "13:00 06.07.2026", "Mon, 07/06/2026 - 13:00", "Mon, 06/07/2026 - 13:00", "7/6/2026 1:00:00 PM",
			"lun., 06 juil. 2026 15:00:00 +0200", "6 juillet 2026 à 13h00", "Montag, 6. Juli 2026 um 15.00 Uhr MESZ", "6 de julio de 2026, 1:00 p. m.",
			"seg, 06 jul 2026 10:00:00 -0300", "lun, 06 lug 2026 13:00:00", "6. heinäkuuta 2026 klo 13.00", "6 lipca 2026 13:00",
			"6. července 2026 13:00", "Pzt, 06 Tem 2026 16:00:00 +0300", "Пн, 06 июля 2026 г. 16:00 МСК", "6 липня 2026, 13:00", "2026. július 6. 13:00",
			"2026年7月6日 13:00", "2026年07月06日(月) 22時00分 JST", "2026年7月6日 下午1:00", "2026년 7월 6일 오후 1시 0분", "星期一, 06 七月 2026 21:00:00 +0800",
			"月, 06 7月 2026 22:00:00 +0900", "월, 06 7월 2026 22:00:00 +0900", "Mon, 06 7 2026 13:00:00 GMT", "２０２６年７月６日 １３：００",
		},
		"2026-09-01T00:00:00Z": {
			"Tues, 1 Sept 2026", "2026-09-01", "2026-09", "September 2026", "mar, 01 set 2026 00:00:00", "Sep 1, 2026 12:00 AM",
			"31 Aug 2026 24:00:00", "1 EYLÜL 2026", "1. září 2026", "am 1. September 2026",
		},
		"2026-03-17T00:00:00Z": {"mar, 17 mar 2026", "Di, 17 Mrz 2026", "17 mrt 2026", "17/03/2026", "03/17/2026", "mar., 17/03/2026", "17.03.26"},
		"": {
			"", "last week", "2 days ago", "13:00", "6 July", "06/07/2026", "31 Feb 2026", "6 Jul 2026 25:00", "6 jui 2026", "0000-00-00 00:00:00",
			"Thu, 01 Jan 1970 00:00:01 GMT", "Mon, 01 Jan 0001 00:00:00 +0000", "Wed, 30 Nov -0001 00:00:00 +0000", "6 Jul 2026 13:00 Europe/Nowhere",
		},
	}
}

func TestDates(t *testing.T) {
	for want, texts := range dateCases() {
		for _, text := range texts {
			got := ""
			if date := Parse(text); !date.IsZero() {
				got = date.Format(time.RFC3339Nano)
			}
			if got != want {
				t.Errorf("%q: got %q, want %q", text, got, want)
			}
		}
	}
}

func FuzzDate(f *testing.F) {
	for _, texts := range dateCases() {
		for _, text := range texts {
			f.Add(text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		date := Parse(text)
		if date.IsZero() {
			return
		}
		if date.Location() != time.UTC || date.Year() < 1971 {
			t.Errorf("%q gave %v", text, date)
		}
		for _, layout := range []string{time.RFC1123, time.RFC1123Z, time.UnixDate, time.DateTime} {
			if again := Parse(date.Format(layout)); !again.Equal(date) {
				t.Errorf("%q read back as %v", date.Format(layout), again)
			}
		}
	})
}

func BenchmarkDate(b *testing.B) {
	for b.Loop() {
		Parse("Mon, 06 Jul 2026 09:00:00 +0200")
	}
}
