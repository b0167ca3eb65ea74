package io.github.ulda4j.jetty;

import static io.github.ulda4j.jetty.Tokens.admit;
import static io.github.ulda4j.jetty.Tokens.alice;
import static io.github.ulda4j.jetty.Tokens.answer;
import static io.github.ulda4j.jetty.Tokens.logOf;
import static io.github.ulda4j.jetty.Tokens.sign;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNoException;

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
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Random;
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
  @CsvSource({"JWT, alice", "application/jwt, alice", "at+jwt, alice", "logout+jwt, Invalid token"})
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
  void acceptsEachOfSeveralSecretsAndAudiences() throws Exception {
    String next = "x".repeat(32);
    JwtLogin rotating = JwtLogin.ofSecrets(next, SECRET).withAudiences("notes", "mail");

    assertThat(
            List.of(
                token(alice().audience("notes")),
                sign(HS256, alice().audience(List.of("other", "mail")), new MACSigner(next)),
                token(alice().audience("other")),
                sign(HS256, alice().audience("notes"), new MACSigner("y".repeat(32)))))
        .map(token -> answer(rotating, token))
        .containsExactly("alice", "alice", "Invalid token", "Invalid token");
  }

  @Test
  void severalIssuersNeedAChoiceOfNames() {
    JwtLogin undecided = login.withIssuers("us", "them");

    for (JwtLogin wrong : List.of(undecided, undecided.withPlainNames("others"))) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> UldaServer.builder().connectionPolicy(wrong))
          .withMessageContaining("withPlainNames");
    }
  }

  @ParameterizedTest
  @CsvSource({
    "'', us, 4711, us|4711",
    "'', them, 4711, them|4711",
    "us, us, 4711, 4711",
    "us, them, 4711, them|4711",
    "us, us, auth0|4711, auth0|4711",
    "us, us, them|4711, Invalid token",
    "us them, them, 4711, 4711",
    "us them, others, 4711, Invalid token"
  })
  void onlyTheIssuersWithPlainNamesCanGiveTheSameName(
      String plain, String issuer, String subject, String name) throws Exception {
    JwtLogin both =
        login
            .withIssuers("us", "them")
            .withPlainNames(plain.isEmpty() ? new String[0] : plain.split(" ", -1));

    assertThat(answer(both, token(alice().issuer(issuer).subject(subject)))).isEqualTo(name);
  }

  @ParameterizedTest
  @CsvSource({"tenant, tenant|alice", "tenant|x, Invalid token", ", Invalid token"})
  void theUsersOfAnyIssuerCanBeKeptApartToo(String issuer, String name) throws Exception {
    assertThat(answer(login.withPlainNames(), token(alice().issuer(issuer)))).isEqualTo(name);
  }

  @Test
  void refusesAShortSecretWithoutQuotingIt() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> JwtLogin.ofSecret("x".repeat(31)))
        .withMessage("the secret must be at least 32 bytes long");
  }

  @ParameterizedTest
  @CsvSource({
    "100000000000000000001, 100000000000000000001",
    "100000000000000000002, 100000000000000000002",
    "100000000000000000000, 100000000000000000000",
    "9007199254740993.0, 9007199254740993.0",
    "9223372036854775808, 9223372036854775808",
    "1.00000000000000000001, 1.00000000000000000001"
  })
  void aNumericSubjectKeepsAllItsDigits(String number, String name) throws Exception {
    assertThat(answer(login, written("{'sub':" + number + "}"))).isEqualTo(name);
  }

  @ParameterizedTest
  @CsvSource({
    "4711, 4711",
    "-9223372036854775808, -9223372036854775808",
    "4711.0, 4711.0",
    "1e3, 1000.0",
    "12345678.5, 1.23456785E7"
  })
  void aNumericSubjectThatLostNoDigitKeepsTheNameThatItsRecordsHave(String number, String name)
      throws Exception {
    assertThat(answer(login, written("{'sub':" + number + "}"))).isEqualTo(name);
  }

  @Test
  void theOtherClaimsKeepTheirDigitsToo() throws Exception {
    String token = written("{'sub':'a','org':{'ids':[100000000000000000001,7,0.5,true,null]}}");

    var user = (JwtLogin.User) ((Admission.Accepted) admit(login, token)).principal();

    assertThat(user.claims().get("org"))
        .hasToString("{ids=[100000000000000000001, 7, 0.5, true, null]}");
  }

  @ParameterizedTest
  @ValueSource(longs = {1000, 1_000_000, 1_000_000_000})
  void refusesAnExpiryThatIsNotInSeconds(long perSecond) throws Exception {
    assertThat(answer(login, token(alice().claim("exp", fromNow(-60) * perSecond))))
        .isEqualTo("Invalid token");
  }

  @Test
  void acceptsTheYear9999AsAnExpiry() throws Exception {
    assertThat(answer(login, token(alice().claim("exp", 253_402_300_799L)))).isEqualTo("alice");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          {'sub':'ann','client_id':'notes'}              | ann
          {'sub':'ann','client_id':'mail'}               | Invalid token
          {'sub':'ann','client_id':'notes','aud':'mail'} | Invalid token
          """)
  void theClientIdStandsInForAnAudienceThatIsAbsent(String claims, String expected)
      throws Exception {
    assertThat(answer(login.withAudience("notes"), written(claims))).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          {'sub':'hunter2','iss':'hunter2','aud':'notes'}                 | its iss
          {'sub':'hunter2','iss':'us','aud':'hunter2'}                    | its aud
          {'sub':'hunter2','iss':'us','aud':'notes','exp':1}              | its exp has passed
          {'sub':'hunter2','iss':'us','aud':'notes','exp':1700000000000}  | milliseconds
          {'sub':'hunter2','iss':'us','aud':'notes','nbf':99999999999}    | its nbf
          {'sub':'hunter2','iss':'us','aud':'notes','exp':'hunter2'}      | well-formed claims
          {'sub':'hunter2','iss':'us','aud':'notes','sub':'hunter2'}      | well-formed claims
          {'sub':'hunter2ö','iss':'us','aud':'notes'}                | its sub is not UTF-8
          {'iss':'us','aud':'notes'}                                      | no sub
          """)
  void theLogNamesTheClaimThatFailedWithoutQuotingIt(String claims, String check) throws Exception {
    JwtLogin strict = login.withIssuer("us").withAudience("notes");

    assertThat(logOf(() -> answer(strict, written(claims))))
        .contains("Refused a token", check)
        .doesNotContain("hunter2", "eyJ");
  }

  @Test
  void theLogNamesWhatIsWrongWithTheTokenItself() throws Exception {
    JWSHeader logout = new JWSHeader.Builder(HS256).type(new JOSEObjectType("hunter2")).build();
    List<Object> tokens =
        List.of(
            7,
            "Bearer " + token(alice()),
            "hunter2",
            sign(logout, alice(), new MACSigner(SECRET)),
            sign(new JWSHeader(JWSAlgorithm.HS512), alice(), new MACSigner(SECRET)),
            sign(HS256, alice(), new MACSigner("x".repeat(32))));

    assertThat(logOf(() -> tokens.stream().map(token -> answer(login, token)).toList()))
        .containsSubsequence("missing", "Bearer", "not a signed", "typ", "alg", "signature")
        .doesNotContain("hunter2", "eyJ");
  }

  @Test
  void manyRefusalsOfOneKindAreOneLineOfTheLog() throws Exception {
    assertThat(logOf(() -> List.of(answer(login, "a"), answer(login, "b")))).hasLineCount(1);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "@/run/secrets/notes_jwt_secret_for_login",
        "@secrets/notes_jwt_secret_for_login",
        "/run/secrets/notes_jwt_secret_for_login\n",
        "./secrets/notes_jwt_secret_for_login",
        "~/.config/notes/jwt_secret_for_login",
        "notes_jwt_secret_for_login_in_production.txt",
        "C:\\ProgramData\\Notes Server\\jwt_secret",
        "file:/run/secrets/notes_jwt_secret_for_login",
        "op://production/notes/jwt_secret_for_login",
        "ref+vault://secret/data/notes#/jwt_secret",
        "vault:secret/data/production/notes#jwt",
        "arn:aws:secretsmanager:eu-west-1:1:secret:notes",
        "projects/notes/secrets/jwt/versions/latest",
        "@Microsoft.KeyVault(VaultName=notes;SecretName=jwt)",
        "{{resolve:secretsmanager:notes:SecretString:jwt}}",
        "{cipher}0123456789abcdef0123456789abcdef",
        "ENC(0123456789abcdef0123456789abcdef)",
        "$NOTES_JWT_SECRET_FOR_LOGIN_IN_PRODUCTION",
        "notes-${JWT_SECRET_FOR_LOGIN_IN_PRODUCTION}",
        "${{ secrets.NOTES_JWT_SECRET_FOR_LOGIN }}",
        "$(cat /run/secrets/notes_jwt_secret_for_login)",
        "`cat /run/secrets/notes_jwt_secret_for_login`",
        "#{NOTES_JWT_SECRET_FOR_LOGIN_IN_PRODUCTION}#",
        "<put a secret of at least 32 bytes here>"
      })
  void refusesATextThatOnlyRefersToASecret(String reference) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> JwtLogin.ofSecret(reference))
        .withMessageContaining("only refers to a secret");
  }

  @Test
  void refusesAPublicKeyAsASecret() throws Exception {
    var key = new RSAKeyGenerator(2048).generate().toPublicJWK();
    String base64 = Base64.getEncoder().encodeToString(key.toPublicKey().getEncoded());

    for (String text : List.of(base64, "-----BEGIN PUBLIC KEY-----\n" + base64, key.toString())) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> JwtLogin.ofSecret(text))
          .withMessageContaining("public key");
    }
  }

  @Test
  void takesNoGeneratedSecretForAReference() {
    Random random = new Random(1);
    byte[] bytes = new byte[32];
    for (int i = 0; i < 10_000; i++) {
      random.nextBytes(bytes);
      String secret = Base64.getEncoder().encodeToString(bytes);
      assertThatNoException().isThrownBy(() -> JwtLogin.ofSecret(secret));
    }
  }

  /** Signs JSON in which ' stands for ", and a character beyond ASCII is not UTF-8. */
  private static String written(String claims) throws JOSEException {
    return sign(HS256, claims.replace('\'', '"').getBytes(ISO_8859_1), new MACSigner(SECRET));
  }

  private static String token(JWTClaimsSet.Builder claims) throws JOSEException {
    return sign(HS256, claims, new MACSigner(SECRET));
  }

  private static long fromNow(long seconds) {
    return Instant.now().getEpochSecond() + seconds;
  }
}
