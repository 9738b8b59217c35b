"""Turn a file of labelled messages into a published spam filter.

Set **source** to `sample`, `sms-spam-collection`, a URL, a zip, a folder or a file.

- Rows that fail a check stop the run before training. The **Report** tab names the line.
- A filter worse than Naive Bayes, or no better than chance, stops at `gate`.
- A feed that shrank or changed sharply stops at `publish`; `reelsift promote` accepts it.
- If nothing has changed since the live release, the run ends green with its tasks skipped.

A run that stops leaves the live release as it was. Going live emits the asset `reelsift_spam`.
"""

from airflow.sdk import chain, dag

from reelsift.pipelines import SPAM
from tasks import declarations, shared, spam


@dag(doc_md=__doc__, **declarations.options(SPAM))
def spam_filter() -> None:
    chain(
        shared.download(),
        shared.unzip(),
        spam.load(),
        spam.validate_schema(),
        spam.cast(),
        spam.validate_values(),
        spam.split(),
        training := [spam.train_naive_bayes(), spam.train_classifier()],
        spam.evaluate(),
        shared.gate(),
        spam.refit(),
        spam.publish(),
        report := shared.report().as_teardown(),
    )
    # If one model fails, the other must end before the report sheds its data.
    training >> report


spam_filter()
