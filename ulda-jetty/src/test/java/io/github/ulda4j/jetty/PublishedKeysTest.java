package io.github.ulda4j.jetty;

import static io.github.ulda4j.jetty.Tokens.alice;
import static io.github.ulda4j.jetty.Tokens.answer;
import static io.github.ulda4j.jetty.Tokens.logOf;
import static io.github.ulda4j.jetty.Tokens.sign;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.awaitility.Awaitility.await;

import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.crypto.ECDSASigner;
import com.nimbusds.jose.crypto.MACSigner;
import com.nimbusds.jose.crypto.RSASSASigner;
import com.nimbusds.jose.jwk.Curve;
import com.nimbusds.jose.jwk.ECKey;
import com.nimbusds.jose.jwk.JWK;
import com.nimbusds.jose.jwk.JWKSet;
import com.nimbusds.jose.jwk.OctetKeyPair;
import com.nimbusds.jose.jwk.OctetSequenceKey;
import com.nimbusds.jose.jwk.RSAKey;
import com.nimbusds.jose.jwk.gen.ECKeyGenerator;
import com.nimbusds.jose.jwk.gen.OctetSequenceKeyGenerator;
import com.nimbusds.jose.jwk.gen.RSAKeyGenerator;
import com.nimbusds.jose.util.Base64URL;
import com.nimbusds.jwt.PlainJWT;
import com.nimbusds.jwt.SignedJWT;
import io.github.ulda4j.jetty.internal.token.Issuers;
import io.github.ulda4j.jetty.internal.token.PublishedKeys;
import io.github.ulda4j.jetty.settings.JwtSettings;
import io.github.ulda4j.jetty.settings.Variables;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Path;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.Signature;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicInteger;
import org.eclipse.jetty.io.Content;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.util.Callback;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A login on the keys of a provider, which each test runs on loopback. */
@Timeout(60)
class PublishedKeysTest {
  private static final Duration LONG = Duration.ofHours(1);
  private static final Duration BRIEF = Duration.ofMillis(50);
  private static final Duration PATIENCE = Duration.ofSeconds(30);

  private enum Fault {
    NONE,
    ERROR,
    WEB_PAGE,
    SILENCE
  }

  private final Server provider = new Server(new InetSocketAddress("127.0.0.1", 0));
  private final AtomicInteger fetches = new AtomicInteger();
  private volatile String published = "";
  private volatile Fault fault = Fault.NONE;
  private volatile int redirectStatus = 302;
  private URI url;
  private ECKey first;

  @BeforeEach
  void start() throws Exception {
    provider.setHandler(
        new Handler.Abstract() {
          @Override
          public boolean handle(Request request, Response response, Callback callback) {
            if (request.getHttpURI().getPath().equals("/moved")) {
              response.setStatus(redirectStatus);
              response.getHeaders().put("Location", request.getHttpURI().getQuery());
              callback.succeeded();
              return true;
            }
            fetches.incrementAndGet();
            switch (fault) {
              case NONE -> Content.Sink.write(response, true, published, callback);
              case ERROR -> Response.writeError(request, response, callback, 503);
              case WEB_PAGE -> Content.Sink.write(response, true, "<html>", callback);
              case SILENCE -> {}
            }
            return true;
          }
        });
    provider.start();
    url = provider.getURI().resolve("/keys?key=hunter2");
    first = key("first");
    publish(first.toPublicJWK());
  }

  @AfterEach
  void stop() throws Exception {
    provider.stop();
  }

  @Test
  void admitsRsaAndEllipticCurveSignaturesAfterOneFetch() throws Exception {
    RSAKey rsa = new RSAKeyGenerator(2048).generate();
    publish(first.toPublicJWK(), rsa.toPublicJWK());
    JwtLogin login = login(url);

    assertThat(
            List.of(
                token(first),
                sign(new JWSHeader(JWSAlgorithm.RS256), alice(), new RSASSASigner(rsa)),
                sign(new JWSHeader(JWSAlgorithm.PS512), alice(), new RSASSASigner(rsa))))
        .map(token -> answer(login, token))
        .containsOnly("alice");
    assertThat(fetches).hasValue(1);
  }

  @Test
  void refusesAnotherKeyNoSignatureAndAnythingPublishedAsASecret() throws Exception {
    OctetSequenceKey secret = new OctetSequenceKeyGenerator(256).generate();
    publish(first.toPublicJWK(), secret);
    JwtLogin login = login(url);
    JWSHeader hmac = new JWSHeader(JWSAlgorithm.HS256);

    assertThat(
            List.of(
                token(key("first")),
                new PlainJWT(alice().build()).serialize(),
                sign(hmac, alice(), new MACSigner(secret)),
                sign(hmac, alice(), new MACSigner(first.toPublicKey().getEncoded()))))
        .map(token -> answer(login, token))
        .containsOnly("Invalid token");
  }

  @Test
  void noServerIsBuiltAndNobodyAdmittedUntilTheIssuerAndAudienceAreChosen() throws Exception {
    JwtLogin noIssuer = JwtLogin.ofJwks(url).withAudience("notes");
    JwtLogin noAudience = JwtLogin.ofJwks(url).withIssuer("us");
    ConnectionPolicy other = handshake -> Admission.accept();

    assertThatIllegalArgumentException()
        .isThrownBy(() -> UldaServer.builder().connectionPolicy(noIssuer))
        .withMessageContaining("withAnyIssuer");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> noAudience.and(other))
        .withMessageContaining("withAnyAudience");
    assertThatIllegalArgumentException().isThrownBy(() -> other.and(noAudience));
    assertThatIllegalArgumentException().isThrownBy(() -> answer(noIssuer, token(first)));
  }

  @Test
  void anIssuersKeysSignForNoOtherIssuer() throws Exception {
    ECKey theirs = key("first");
    JwtLogin login = login(url).withIssuer("us").orIssuer("them", url).withPlainNames();
    assertThat(answer(login, token(first, "us"))).isEqualTo("us|alice");
    publish(theirs.toPublicJWK());

    assertThat(List.of(token(theirs, "them"), token(theirs, "us"), token(first, "them")))
        .map(token -> answer(login, token))
        .containsExactly("them|alice", "Invalid token", "Invalid token");
  }

  @Test
  void theSettingsPairEachIssuerWithItsUrlInOrder() throws Exception {
    Variables variables =
        new Variables(
            Map.of(
                "ULDA_JWKS_URL", url.resolve("/moved?file:/none") + ", " + url,
                "ULDA_JWT_ISSUER", "us, them",
                "ULDA_JWT_AUDIENCE", "any",
                "ULDA_JWT_PLAIN_NAMES", "none"));

    JwtLogin login =
        JwtSettings.read(name -> variables.get(name.variable()), variables).orElseThrow();

    assertThat(answer(login, token(first, "them"))).isEqualTo("them|alice");
    assertThat(answer(login, token(first, "us"))).isEqualTo("Login unavailable");
  }

  @Test
  void aNewKeyWorksAtOnce() throws Exception {
    JwtLogin login = login(url);
    assertThat(answer(login, token(first))).isEqualTo("alice");

    ECKey second = key("second");
    publish(second.toPublicJWK());

    assertThat(answer(login, token(second))).isEqualTo("alice");
  }

  @Test
  void aWithdrawnKeyStopsWorking() throws Exception {
    JwtLogin login = hastyLogin(LONG);
    awaitAnswer(login, "alice");

    publish(key("second").toPublicJWK());

    awaitAnswer(login, "Invalid token");
  }

  @Test
  void aLoginEndsWhenItsKeyIsWithdrawnOrReplacedButNotInAnOutage() throws Exception {
    JwtLogin login = hastyLogin(BRIEF);
    Admission admission =
        await()
            .atMost(PATIENCE)
            .until(() -> Tokens.admit(login, token(first)), Admission.Accepted.class::isInstance);
    Callable<Boolean> isValid = ((Admission.Accepted) admission).isValid();
    assertThat(isValid).isNotNull();

    publish(first.toPublicJWK(), key("second").toPublicJWK());
    assertHoldsThroughTwoFetches(isValid);
    fault = Fault.ERROR;
    awaitAnswer(login, "Login unavailable");
    assertHoldsThroughTwoFetches(isValid);

    publish(key("first").toPublicJWK());
    fault = Fault.NONE;
    await().atMost(PATIENCE).until(() -> !isValid.call());
  }

  private void assertHoldsThroughTwoFetches(Callable<Boolean> isValid) throws Exception {
    int before = fetches.get();
    while (fetches.get() < before + 2) {
      assertThat(isValid.call()).isTrue();
    }
  }

  @Test
  void unknownKeysNeitherFloodTheProviderNorLockOthersOut() throws Exception {
    JwtLogin login = login(new PublishedKeys.Timing(PATIENCE, LONG, LONG.dividedBy(2), LONG));

    for (int i = 0; i < 20; i++) {
      assertThat(answer(login, token(key("unknown" + i)))).isNotEqualTo("alice");
    }

    assertThat(fetches).hasValue(2);
    assertThat(answer(login, token(first))).isEqualTo("alice");
  }

  @ParameterizedTest
  @EnumSource(names = "NONE", mode = EnumSource.Mode.EXCLUDE)
  void theLastKeysServeWhileTheProviderFails(Fault failure) throws Exception {
    JwtLogin login = hastyLogin(LONG);
    awaitAnswer(login, "alice");
    fault = failure;
    int before = fetches.get();

    while (fetches.get() == before) {
      assertThat(answer(login, token(first))).isEqualTo("alice");
    }
  }

  @ParameterizedTest
  @EnumSource(names = "NONE", mode = EnumSource.Mode.EXCLUDE)
  void aLongFailureRefusesEveryoneUntilItEnds(Fault failure) {
    JwtLogin login = hastyLogin(BRIEF);
    awaitAnswer(login, "alice");

    fault = failure;
    awaitAnswer(login, "Login unavailable");

    fault = Fault.NONE;
    awaitAnswer(login, "alice");
  }

  @ParameterizedTest
  @CsvSource({"ERROR, HTTP 503", "WEB_PAGE, not a key set", "SILENCE, SocketTimeoutException"})
  void aFailureIsNamedInTheLogWithoutTheUrlOrTheToken(Fault failure, String name) throws Exception {
    fault = failure;

    assertThat(logOf(() -> answer(hastyLogin(LONG), token(first))))
        .contains(name, "nobody can log in")
        .doesNotContain("hunter2", "eyJ");
  }

  @Test
  void clientsAreToRetryWhileThereAreNoKeys() throws Exception {
    fault = Fault.ERROR;

    assertThat(Tokens.admit(login(url), token(first))).isEqualTo(Admission.retryLater());
  }

  @ParameterizedTest
  @CsvSource({"Ed25519, EdDSA, 32", "Ed25519, Ed25519, 32", "Ed448, EdDSA, 57"})
  void admitsEdDsa(String curve, String algorithm, int keyBytes) throws Exception {
    KeyPairGenerator generator = KeyPairGenerator.getInstance(curve);
    KeyPair pair = generator.generateKeyPair();
    byte[] encoded = pair.getPublic().getEncoded();
    byte[] raw = Arrays.copyOfRange(encoded, encoded.length - keyBytes, encoded.length);
    publish(new OctetKeyPair.Builder(Curve.parse(curve), Base64URL.encode(raw)).build());
    JWSHeader header = new JWSHeader(JWSAlgorithm.parse(algorithm));
    JWSHeader critical = new JWSHeader.Builder(header).criticalParams(Set.of("x")).build();
    JwtLogin login = login(url);

    assertThat(answer(login, token(header, pair))).isEqualTo("alice");
    assertThat(answer(login, token(header, generator.generateKeyPair())))
        .isEqualTo("Invalid token");
    assertThat(answer(login, token(critical, pair))).isEqualTo("Invalid token");
  }

  @Test
  void aThumbprintThatTheSetLacksDoesNotHideTheKey() throws Exception {
    JWSHeader header =
        new JWSHeader.Builder(JWSAlgorithm.ES256)
            .keyID("first")
            .x509CertSHA256Thumbprint(Base64URL.encode(new byte[32]))
            .build();

    assertThat(answer(login(url), sign(header, alice(), new ECDSASigner(first))))
        .isEqualTo("alice");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{'kty':'RSA'}",
        "{'kty':'EC','crv':'brainpoolP256r1','x':'AA','y':'AA'}",
        "{'kty':'EC','kid':'first','crv':'P-256','x':'AA','y':'AA'}",
        "{}",
        "null",
        "7"
      })
  void aKeyThatCannotBeParsedIsPassedOver(String broken) throws Exception {
    published = "{\"keys\":[" + broken.replace('\'', '"') + "," + first.toPublicJWK() + "]}";

    assertThat(answer(login(url), token(first))).isEqualTo("alice");
  }

  @ParameterizedTest
  @ValueSource(ints = {301, 302, 307, 308})
  void followsARedirect(int status) throws Exception {
    redirectStatus = status;

    assertThat(answer(login(url.resolve("/moved?/keys")), token(first))).isEqualTo("alice");
  }

  @Test
  void givesUpOnEndlessRedirects() throws Exception {
    URI circle = url.resolve("/moved?" + "/moved?".repeat(30) + "/keys");

    assertThat(logOf(() -> answer(login(circle), token(first)))).contains("too many redirects");
  }

  @Test
  void followsARedirectUpToHttpsButNeverDownToHttp(@TempDir Path directory) throws Exception {
    try (LoopbackTls tls = new LoopbackTls(provider, directory)) {
      URI up = url.resolve("/moved?" + tls.url().resolve("/keys"));
      URI down = tls.url().resolve("/moved?" + url.resolve("/keys"));

      assertThat(answer(login(up), token(first))).isEqualTo("alice");
      assertThat(logOf(() -> answer(login(down), token(first)))).contains("from https to http");
      assertThat(fetches).hasValue(1);
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"file:///hunter2", "id.example/hunter2", "https:hunter2", "http://h:hunter2"})
  void refusesWhatIsNoWebUrlWithoutQuotingIt(String text) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> JwtLogin.ofJwks(URI.create(text)))
        .withMessageNotContaining("hunter2")
        .withNoCause();
  }

  private JwtLogin hastyLogin(Duration outage) {
    return login(
        new PublishedKeys.Timing(Duration.ofMillis(500), BRIEF, BRIEF.dividedBy(2), outage));
  }

  private JwtLogin login(PublishedKeys.Timing timing) {
    return new JwtLogin(new Issuers(new PublishedKeys(url, timing)).any(), List.of());
  }

  private static JwtLogin login(URI url) {
    return JwtLogin.ofJwks(url).withAnyIssuer().withAnyAudience();
  }

  private void awaitAnswer(JwtLogin login, String expected) {
    await().atMost(PATIENCE).until(() -> answer(login, token(first)), expected::equals);
  }

  private void publish(JWK... keys) {
    published = new JWKSet(List.of(keys)).toString(false);
  }

  private static ECKey key(String id) throws JOSEException {
    return new ECKeyGenerator(Curve.P_256).keyID(id).generate();
  }

  private static String token(JWSHeader header, KeyPair pair) throws Exception {
    byte[] content = new SignedJWT(header, alice().build()).getSigningInput();
    Signature signature = Signature.getInstance("EdDSA");
    signature.initSign(pair.getPrivate());
    signature.update(content);
    return new String(content, UTF_8) + "." + Base64URL.encode(signature.sign());
  }

  private static String token(ECKey key) throws JOSEException {
    return token(key, "us");
  }

  private static String token(ECKey key, String issuer) throws JOSEException {
    JWSHeader header = new JWSHeader.Builder(JWSAlgorithm.ES256).keyID(key.getKeyID()).build();
    return sign(header, alice().issuer(issuer), new ECDSASigner(key));
  }
}
