<?xml version="1.0"?>
<rss version="2.0">
<channel>
<title>Orchard</title>
<item><title>Apples</title><title>Pommes</title><link>/en/a</link><link>/fr/a</link></item>
<item><title>Beans</title><link>/b</link><title>Beans</title><link>/b?print</link></item>
<item><title>Cherries</title><guid>c</guid><title>Cerises</title><guid>c</guid></item>
</channel>
</rss>
