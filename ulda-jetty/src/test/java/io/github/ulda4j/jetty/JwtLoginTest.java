package io.github.ulda4j.jetty;

import static io.github.ulda4j.jetty.Tokens.admit;
import static io.github.ulda4j.jetty.Tokens.alice;
import static io.github.ulda4j.jetty.Tokens.answer;
import static io.github.ulda4j.jetty.Tokens.sign;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JOSEObjectType;
import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.crypto.MACSigner;
import com.nimbusds.jose.crypto.RSASSASigner;
import com.nimbusds.jose.jwk.gen.RSAKeyGenerator;
import com.nimbusds.jwt.JWTClaimsSet;
import com.nimbusds.jwt.PlainJWT;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class JwtLoginTest {
  private static final String SECRET = "0123456789abcdef".repeat(4);
  private static final JWSHeader HS256 = new JWSHeader(JWSAlgorithm.HS256);

  private final JwtLogin login = JwtLogin.ofSecret(SECRET);

  @Test
  void admitsTheSubjectWithItsClaimsUntilTheTokenExpires() throws Exception {
    long expiry = fromNow(3600);

    Admission admission = admit(login, token(alice().claim("exp", expiry).claim("org", "acme")));

    var user = new JwtLogin.User("alice", Map.of("sub", "alice", "exp", expiry, "org", "acme"));
    assertThat(admission).isEqualTo(Admission.acceptUntil(user, Instant.ofEpochSecond(expiry)));
  }

  @Test
  void aTokenWithNoExpiryNeverClosesItsConnection() throws Exception {
    assertThat(admit(login, token(alice())))
        .isEqualTo(Admission.accept(new JwtLogin.User("alice", Map.of("sub", "alice"))));
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 3600})
  void refusesAnExpiredToken(int secondsAgo) throws Exception {
    assertThat(answer(login, token(alice().claim("exp", fromNow(-secondsAgo)))))
        .isEqualTo("Expired token");
  }

  @Test
  void allowsForAnIssuerWhoseClockIsAheadButNotForATokenOfTheFuture() throws Exception {
    assertThat(answer(login, token(alice().claim("nbf", fromNow(30))))).isEqualTo("alice");
    assertThat(answer(login, token(alice().claim("nbf", fromNow(3600)))))
        .isEqualTo("Invalid token");
  }

  @Test
  void refusesAClientWithNoToken() {
    assertThat(answer(login, null)).isEqualTo("Missing token");
    assertThat(answer(login, 7)).isEqualTo("Missing token");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "token", "..", "a.b.c", "e30.e30.e30", "bnVsbA.e30.e30", "a.b.c.d.e"})
  void refusesWhatIsNoToken(String text) {
    assertThat(answer(login, text)).isEqualTo("Invalid token");
  }

  @Test
  void refusesATokenThatNamesNobody() throws Exception {
    assertThat(answer(login, token(new JWTClaimsSet.Builder()))).isEqualTo("Invalid token");
    assertThat(answer(login, token(alice().subject("")))).isEqualTo("Invalid token");
  }

  @Test
  void refusesAnotherSecretAnotherAlgorithmAndNoSignature() throws Exception {
    var rsa = new RSASSASigner(new RSAKeyGenerator(2048).generate());

    assertThat(
            List.of(
                sign(HS256, alice(), new MACSigner("x".repeat(32))),
                sign(new JWSHeader(JWSAlgorithm.HS512), alice(), new MACSigner(SECRET)),
                sign(new JWSHeader(JWSAlgorithm.RS256), alice(), rsa),
                new PlainJWT(alice().build()).serialize()))
        .map(token -> answer(login, token))
        .containsOnly("Invalid token");
  }

  @ParameterizedTest
  @CsvSource({"JWT, alice", "at+jwt, alice", "logout+jwt, Invalid token"})
  void takesOnlyTheTypesThatLogIn(String type, String expected) throws Exception {
    JWSHeader header = new JWSHeader.Builder(HS256).type(new JOSEObjectType(type)).build();

    assertThat(answer(login, sign(header, alice(), new MACSigner(SECRET)))).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource({
    "us, notes, alice",
    "them, notes, Invalid token",
    "us, mail, Invalid token",
    ", notes, Invalid token",
    "us, , Invalid token"
  })
  void requiresTheIssuerAndTheAudienceOnlyWhenAsked(String issuer, String audience, String expected)
      throws Exception {
    String token = token(alice().issuer(issuer).audience(audience));

    assertThat(answer(login.withIssuer("us").withAudience("notes"), token)).isEqualTo(expected);
    assertThat(answer(login, token)).isEqualTo("alice");
  }

  @Test
  void refusesAShortSecretWithoutQuotingIt() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> JwtLogin.ofSecret("x".repeat(31)))
        .withMessage("the secret must be at least 32 bytes long");
  }

  private static String token(JWTClaimsSet.Builder claims) throws JOSEException {
    return sign(HS256, claims, new MACSigner(SECRET));
  }

  private static long fromNow(long seconds) {
    return Instant.now().getEpochSecond() + seconds;
  }
}
