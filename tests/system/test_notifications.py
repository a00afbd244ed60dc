from sortie.settings import Settings
from sortie.system.notifications import send_notification
from support.receiver import receiver


def test_text_arrives_and_a_failure_does_not_quote_its_address(tmp_path):
    with receiver() as (good, messages), receiver(500) as (bad, _):
        settings = Settings(notify={"urls": [bad, good]}).model_copy(update={"home": tmp_path})
        delivery = send_notification(settings, "Café", "<b>1 & 2</b>")
    assert [(each["title"], each["message"]) for each in messages] == [("Café", "<b>1 & 2</b>")]
    assert delivery.told == 1
    assert delivery.failures == [
        "Address 1 of notify.urls could not be reached, or refused the message."
    ]
