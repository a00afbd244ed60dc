import pytest

from sortie.workspace.code.secrets import MASK, holds_secret, mask_secrets, secrets_in

VALUE = "Zq7" + "xK2m9Lp4" * 4


@pytest.mark.parametrize(
    "text",
    [
        'password = "{}"',
        "DB_PASSWORD={}",
        '{{"clientSecret": "{}", "a": 1}}',
        'api_key: str = "{}"',
        "$Password = '{}'",
        "'token' => '{}',",
        'config["SECRET_KEY"] = "{}"',
        "  access_token: {}",
        "postgres://app:{}@db/main",
        "Server=db;User Id=app;Password={};",
        "AccountName=a;AccountKey={};x=y",
        "https://files.example/x?sv=1&sig={}",
        "Authorization: Bearer {}",
        "<password>{}</password>",
        '<add key="ApiKey" value="{}" />',
        'ConvertTo-SecureString "{}" -AsPlainText',
        "tool --password {}",
        'secret = decrypt(password="{}")',
    ],
)
def test_only_the_value_is_masked(text):
    masked = mask_secrets(text.format(VALUE))
    assert masked == text.format(MASK)
    assert secrets_in(text.format(VALUE)) == {VALUE}
    assert not holds_secret(masked)


@pytest.mark.parametrize("start", ["ghp_", "sk-", "xoxb-", "eyJhbGciOiJIUzI1.eyJzdWIiOiIx."])
def test_a_token_is_known_by_its_shape(start):
    assert mask_secrets(f"use({start}{VALUE})") == f"use({MASK})"


@pytest.mark.parametrize(
    "text",
    [
        "token = next_token(stream)",
        "def log_in(password: str, token: Token | None = None):",
        "connect(password=password, api_key=self.api_key)",
        'password = os.environ["DB_PASSWORD"]',
        'password = "${DB_PASSWORD}"',
        'token_type = "Bearer"',
        'password = ""',
        "max_tokens = 4096",
        'if text.startswith("-----BEGIN PRIVATE KEY-----"):\n    return parse(text)',
        "http://localhost:8080/a@b",
    ],
)
def test_code_about_secrets_is_left_alone(text):
    assert mask_secrets(text) == text


def test_a_plain_word_is_a_password_only_in_a_settings_file():
    assert mask_secrets("password: sunshine", "app.yml") == f"password: {MASK}"
    assert not holds_secret("password: sunshine", "app.py")


@pytest.mark.parametrize("end", ["\n", "\\n", '\\n"\n  "'])
def test_a_private_key_goes_and_its_lines_stay(end):
    rule = "-----{} RSA PRIVATE KEY-----"
    text = end.join([rule.format("BEGIN"), VALUE, VALUE, "Ab9==", rule.format("END")])
    masked = mask_secrets(text)
    assert VALUE not in masked
    assert "Ab9" not in masked
    assert masked.count("\n") == text.count("\n")


@pytest.mark.parametrize(
    "piece",
    [
        "password=",
        'token="',
        "://a:",
        "eyJaaaaaaaaa-",
        "-----BEGIN PRIVATE KEY-----",
        "token:a.",
        " ",
    ],
)
def test_a_long_repetitive_text_is_got_through(piece):
    assert mask_secrets(piece * (300_000 // len(piece)) + "\nend").endswith("\nend")
