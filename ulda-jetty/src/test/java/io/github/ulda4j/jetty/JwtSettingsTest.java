package io.github.ulda4j.jetty;

import static io.github.ulda4j.jetty.Tokens.alice;
import static io.github.ulda4j.jetty.Tokens.answer;
import static io.github.ulda4j.jetty.Tokens.sign;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.crypto.MACSigner;
import com.nimbusds.jwt.JWTClaimsSet;
import io.github.ulda4j.jetty.settings.JwtSettings;
import io.github.ulda4j.jetty.settings.Variables;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class JwtSettingsTest {
  private static final String SECRET = "hunter2-".repeat(4);

  @TempDir Path directory;

  @Test
  void thereIsNoLoginWithoutASignOfOne() {
    assertThat(read(Map.of("ULDA_PORT", "80", "ULDA_JWT_SERVICE_HOST", "10.0.0.1"))).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"%s", "%s\n", "%s\r", " %s ", "\"%s\"\r\n", "'%s' # login"})
  void aSecretLosesWhatAFileOfVariablesLeftAroundIt(String form) throws Exception {
    assertThat(answer(login("ULDA_JWT_SECRET", form.formatted(SECRET)), token(alice(), SECRET)))
        .isEqualTo("alice");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "$a#${b{{'0123456789abcdef0123456789",
        "@a,b;c d=0123456789abcdef0123456789",
        "0123456789abcdef0123456789abcdef\n0123456789=="
      })
  void aSecretKeepsItsOddCharacters(String secret) throws Exception {
    assertThat(answer(login("ULDA_JWT_SECRET", secret), token(alice(), secret))).isEqualTo("alice");
  }

  @ParameterizedTest
  @ValueSource(strings = {"%s", "%s\n", "%s\r\n", "%s\r", "\uFEFF%s \r\n\r\n"})
  void aSecretsFileMayHaveAnyLineEndAndAByteOrderMark(String form) throws Exception {
    String file = file(form.formatted(SECRET).getBytes(UTF_8));

    assertThat(answer(login("ULDA_JWT_SECRET_FILE", file), token(alice(), SECRET)))
        .isEqualTo("alice");
  }

  @Test
  void aFileThatIsNotOneLineOfUtf8OrHoldsNoSecretIsRefused() throws Exception {
    for (byte[] content :
        List.of(
            SECRET.getBytes(UTF_16),
            SECRET.getBytes(UTF_16LE),
            (SECRET + "\u00f6").getBytes(ISO_8859_1),
            ("# login\n" + SECRET).getBytes(UTF_8),
            SECRET.repeat(1000).getBytes(UTF_8),
            "@/run/secrets/hunter2_jwt_secret_for_login".getBytes(UTF_8),
            new byte[0])) {
      assertRefused(Map.of("ULDA_JWT_SECRET_FILE", file(content)), "ULDA_JWT_SECRET_FILE: ");
    }
    assertRefused(Map.of("ULDA_JWT_SECRET_FILE", directory.toString()), "a directory");
  }

  @Test
  void thePathOfAFileIsNoSecret() throws Exception {
    Path file = Files.createFile(directory.resolve("the secret (for login)"));

    assertRefused(Map.of("ULDA_JWT_SECRET", file.toString()), "only refers to a secret");
  }

  @Test
  void thePreviousSecretStillLogsIn() throws Exception {
    String next = "x".repeat(32);
    JwtLogin login =
        read(Map.of(
                "ULDA_JWT_SECRET",
                next,
                "ULDA_JWT_PREVIOUS_SECRET_FILE",
                file(SECRET.getBytes(UTF_8))))
            .orElseThrow();

    assertThat(answer(login, token(alice(), next))).isEqualTo("alice");
    assertThat(answer(login, token(alice(), SECRET))).isEqualTo("alice");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          My Notes              | My Notes   | alice
          My Notes              | Notes      | Invalid token
          mail , notes,         | notes      | alice
          "mail,notes" # ours   | notes      | alice
          ["Acme, Inc.","mail"] | Acme, Inc. | alice
          [mail notes]          | notes      | alice
          Any                   | notes      | alice
          """)
  void aListIsSeparatedByCommasOrIsInBrackets(String list, String audience, String expected)
      throws Exception {
    JwtLogin login =
        read(Map.of("ULDA_JWT_SECRET", SECRET, "ULDA_JWT_AUDIENCE", list)).orElseThrow();

    assertThat(answer(login, token(alice().audience(audience), SECRET))).isEqualTo(expected);
  }

  /** Each name lacks its ULDA_, and URL stands for a URL that holds a secret. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          JWKS_URL=URL                                  | set ULDA_JWT_ISSUER to yours, or to "any"
          JWKS_URL=URL JWT_ISSUER=a                     | set ULDA_JWT_AUDIENCE to yours
          JWKS_URL=URL JWT_ISSUER=a JWT_AUDIENCE=       | set ULDA_JWT_AUDIENCE to yours
          JWKS_URL=URL JWT_ISSUER=a JWT_AUDIENCE=,      | ULDA_JWT_AUDIENCE: expected a list
          JWKS_URL=URL JWT_ISSUER=a JWT_AUDIENCE=[]     | ULDA_JWT_AUDIENCE: expected a list
          JWKS_URL=URL JWT_ISSUER=a,any JWT_AUDIENCE=n  | or "any" alone
          JWKS_URL=URL JWT_ISSUER=${ISS} JWT_AUDIENCE=n | nothing expanded
          JWKS_URL=URL JWT_ISSUER=a,b JWT_AUDIENCE=n    | set ULDA_JWT_PLAIN_NAMES to "none"
          JWKS_URL=URL,URL JWT_ISSUER=a,b JWT_AUDIENCE=n | set ULDA_JWT_PLAIN_NAMES to "none"
          JWKS_URL=URL,URL JWT_ISSUER=any JWT_AUDIENCE=n | or one for each issuer
          JWKS_URL=URL JWT_ISSUER=a JWT_AUDIENCE=n JWT_PLAIN_NAMES=b | or issuers from ULDA_JWT_ISSUER
          JWKS_URL=URL JWT_SECRET_FILE=hunter2          | choose one login
          JWKS_URL=URL JWT_PREVIOUS_SECRET=hunter2      | choose one login
          JWT_SECRET=hunter2 JWT_SECRET_FILE=hunter2    | choose one login
          JWT_SECRET_FILE=hunter2                       | there is no such file
          JWT_SECRET=hunter2\uFFFD                      | LC_ALL
          JWT_PREVIOUS_SECRET=hunter2                   | ULDA_JWT_PREVIOUS_SECRET: the secret must be
          JWT_SECRET_FILE=                              | ULDA_JWT_SECRET_FILE is set, but there is no login
          JWT_SECRET_PATH=hunter2                       | ULDA_JWT_SECRET_PATH is set, but there is no login
          JWT_PLAIN_NAMES=none                          | there is no login
          """)
  void aMistakeIsNamedWithItsRemedy(String line, String message) {
    Map<String, String> variables = new HashMap<>();
    for (String assignment : line.split(" ", -1)) {
      String[] parts = assignment.split("=", 2);
      variables.put("ULDA_" + parts[0], parts[1].replace("URL", "http://127.0.0.1/?hunter2"));
    }

    assertRefused(variables, message);
  }

  @ParameterizedTest
  @ValueSource(strings = {"\r", "\rexport ", "\n", "\r\n", " "})
  void aLoginThatRanIntoAnotherVariableIsNotMissed(String separator) {
    assertRefused(Map.of("TZ", "UTC" + separator + "ULDA_JWT_SECRET=" + SECRET), "runs on into");
  }

  @ParameterizedTest
  @ValueSource(strings = {"export ULDA_JWKS_URL", "\"ULDA_JWKS_URL", "ulda_jwks_url"})
  void aMangledNameIsNotMissed(String name) {
    assertRefused(Map.of(name, "http://127.0.0.1/"), "there is no login");
  }

  private static void assertRefused(Map<String, String> variables, String message) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> read(variables))
        .withMessageContaining(message)
        .withMessageNotContaining("hunter2");
  }

  private String file(byte[] content) throws Exception {
    return Files.write(directory.resolve("secret"), content).toString();
  }

  private static JwtLogin login(String variable, String value) {
    return read(Map.of(variable, value)).orElseThrow();
  }

  private static Optional<JwtLogin> read(Map<String, String> environment) {
    Variables variables = new Variables(environment);
    return JwtSettings.read(name -> variables.get(name.variable()), variables);
  }

  private static String token(JWTClaimsSet.Builder claims, String secret) throws JOSEException {
    return sign(new JWSHeader(JWSAlgorithm.HS256), claims, new MACSigner(secret));
  }
}
