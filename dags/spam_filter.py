"""Turn a file of labelled messages into a published spam filter.

Set **source** to `sample`, `sms-spam-collection`, a URL, a zip, a folder or a file.

- Rows that fail a check stop the run before training. The **Report** tab names the line.
- A filter worse than Naive Bayes, or no better than chance, stops at `gate`.
- A broken feed or a worse filter stops at `publish`; the **reelsift** page can promote it.
- The report links to `mistakes.csv`. Put the messages that need another label in **corrections**.
- If nothing has changed since the live release, the run ends green with its tasks skipped.
- **Clear** on the run, or on any task, reads the source again, unless the run has published.

A run that stops leaves the live release as it was. Going live emits the asset `reelsift_spam`.
"""

from airflow.sdk import dag

from reelsift.pipelines import SPAM
from tasks import declarations, shared, spam


@dag(doc_md=__doc__, **declarations.options(SPAM))
def spam_filter() -> None:
    downloaded = shared.download()
    loaded = spam.load(shared.unzip(downloaded))
    validated = spam.validate_values(spam.cast(loaded, spam.validate_schema(loaded)))
    split = spam.split(validated)

    trained = spam.train_classifier(split)
    evaluated = spam.evaluate(split, spam.train_naive_bayes(split), trained)

    refitted = spam.refit(split, spam.gate(evaluated))
    shared.report_after(spam.publish(downloaded, validated, split, trained, evaluated, refitted))


spam_filter()
