package recognize

// A vendor makes a bot check or a consent wall. Any one of its signs is enough.
// They are those of the check itself, and not the scripts that the vendor adds
// to every page of a site. Each row has a fixture in testdata/challenges.
type vendor struct {
	name    string
	consent bool
	// header, in canonical form, has one of the values. With no values, it
	// counts on any status but 200.
	header string
	values []string
	// markup holds texts that stand in the page's tags or scripts.
	markup []string
	// address is how the wall's own URL starts.
	address string
}

var vendors = []vendor{
	{name: "Cloudflare", header: "Cf-Mitigated", values: []string{"challenge"}, markup: []string{"_cf_chl_opt", "cf-browser-verification", "/challenge-platform/h/b/orchestrate/", "/challenge-platform/h/g/orchestrate/"}},
	{name: "Anubis", markup: []string{`id="anubis_challenge"`, "/.within.website/x/cmd/anubis/"}},
	{name: "DataDome", header: "X-Dd-B", markup: []string{"captcha-delivery.com/c.js", "captcha-delivery.com/i.js", "captcha-delivery.com/captcha", "geo.captcha-delivery.com'", `"geo.captcha-delivery.com"`}},
	{name: "AWS WAF", header: "X-Amzn-Waf-Action", values: []string{"challenge", "captcha"}, markup: []string{"window.gokuProps", "AwsWafIntegration.checkForceRefresh"}},
	{name: "Vercel", header: "X-Vercel-Mitigated", values: []string{"challenge"}, markup: []string{"/.well-known/vercel/security/"}},
	{name: "Akamai", markup: []string{"sec-if-cpt-container", "/_sec/cp_challenge/ak-challenge", "/_sec/verify?provider="}},
	{name: "HUMAN", markup: []string{`id="px-captcha"`, "captcha.px-cdn.net"}},
	{name: "Imperva", markup: []string{"/_Incapsula_Resource?SWUDNSAI=", "/_Incapsula_Resource?CWUDNSAI=", "showBlockPage()"}},
	{name: "Kasada", markup: []string{"/ips.js?KP_UIDz="}},
	{name: "Sucuri", markup: []string{"sucuri_cloudproxy_js"}},
	{name: "DDoS-Guard", markup: []string{"/.well-known/ddos-guard/js-challenge/"}},
	{name: "SiteGround", header: "Sg-Captcha", values: []string{"challenge"}, markup: []string{"/.well-known/sgcaptcha/"}},
	{name: "Fastly", markup: []string{"<title>Client Challenge</title>"}},
	{name: "Imunify360", markup: []string{`id="wsidchk-form"`}},
	{name: "go-away", markup: []string{"/.well-known/.git.gammaspectra.live/git/go-away/cmd/go-away/challenge/"}},
	{name: "Amazon", markup: []string{`action="/errors/validateCaptcha"`}},
	{name: "Google", consent: true, address: "https://consent.google."},
	{name: "YouTube", consent: true, address: "https://consent.youtube.com/"},
	{name: "Yahoo", consent: true, address: "https://consent.yahoo.com/"},
	{name: "DPG Media", consent: true, address: "https://myprivacy.dpgmedia."},
}

// These know the checks and walls of other makers. A title or a heading must
// be one of the titles, in the form that plain gives; the rest are searched for.
var (
	checkTitles = []string{
		"just a moment", "one moment", "one moment please", "please wait", "attention required", "security check", "access denied",
		"bot verification", "human verification", "browser check", "captcha", "robot check", "robot or human", "pardon our interruption",
		"checking your browser", "einen moment bitte", "un instant", "un momento", "один момент",
	}
	// checkOpenings start a line that speaks to the visitor, as a page about checks does not.
	checkOpenings = []string{
		"checking your browser", "verifying your browser", "checking if the site connection", "verifying you are", "verifying that you are",
		"verify you are", "verify that you are", "please verify you are", "please verify that you are", "making sure youre not", "checking that you are",
	}
	checkPhrases = []string{
		"checking your browser", "verifying your browser", "checking if the site connection is secure", "request is being verified",
		"you are human", "you are a human", "youre human", "youre a human", "are you human", "are you a human", "are you a robot",
		"not a bot", "not a robot", "kein roboter", "pas un robot", "no eres un robot", "не робот", "проверка браузера",
	}
	checkDemands = []string{"enable javascript and cookies", "turn on javascript and cookies", "enable cookies and javascript", "complete the captcha", "complete the security check"}
	// checkActions are what a check does, and a page about checks does not.
	checkActions = []string{"document.cookie", "location.reload", ".submit()", "g-recaptcha", "h-captcha", "cf-turnstile", `http-equiv="refresh"`}

	wallTitles = []string{
		"cookie consent", "consent", "einwilligung", "cookie wall", "cookiewall", "we value your privacy", "your privacy choices", "privacy gate",
		"before you continue", "before you go on", "wir respektieren ihre privatsphäre", "cookies op deze website",
	}
	wallOpenings = []string{"before you continue to", "before you go on to", "bevor sie zu", "bevor sie fortfahren", "avant de continuer", "antes de continuar", "voordat je verdergaat"}
	wallAnswers  = []string{"accept", "agree", "akzeptieren", "zustimmen", "aceptar", "akkoord"}
)
