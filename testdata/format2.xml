<?xml version="1.0"?>
<rss version="2.0"><channel><title>Orchard</title><link>/</link>
<item><guid isPermaLink="false">grafting</guid><title>Grafting, again</title><link>/grafting</link><pubDate>Mon, 06 Jul 2026 09:00:00 GMT</pubDate><description>About grafting</description></item>
<item><guid isPermaLink="false">pruning</guid><title>Pruning pears</title><link>/pruning</link><pubDate>Mon, 01 Jun 2026 09:00:00 GMT</pubDate><description>About pruning</description></item>
<item><guid isPermaLink="false">frost</guid><title>Late frost</title><link>/frost</link><pubDate>Mon, 06 Jan 2020 09:00:00 GMT</pubDate><description>About frost</description></item>
</channel></rss>
