package io.github.ulda4j.jetty;

import static io.github.ulda4j.jetty.Tokens.alice;
import static io.github.ulda4j.jetty.Tokens.answer;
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
import com.nimbusds.jose.jwk.OctetSequenceKey;
import com.nimbusds.jose.jwk.RSAKey;
import com.nimbusds.jose.jwk.gen.ECKeyGenerator;
import com.nimbusds.jose.jwk.gen.OctetSequenceKeyGenerator;
import com.nimbusds.jose.jwk.gen.RSAKeyGenerator;
import com.nimbusds.jwt.PlainJWT;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.net.InetSocketAddress;
import java.net.URI;
import java.time.Duration;
import java.util.List;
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
import org.junit.jupiter.params.ParameterizedTest;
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
  private URI url;
  private ECKey first;

  @BeforeEach
  void start() throws Exception {
    provider.setHandler(
        new Handler.Abstract() {
          @Override
          public boolean handle(Request request, Response response, Callback callback) {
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
    JwtLogin login = JwtLogin.ofJwks(url);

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
    JwtLogin login = JwtLogin.ofJwks(url);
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
  void aNewKeyWorksAtOnce() throws Exception {
    JwtLogin login = JwtLogin.ofJwks(url);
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

  @Test
  void aFailureIsLoggedWithoutTheUrlOrTheToken() throws Exception {
    fault = Fault.ERROR;
    PrintStream original = System.err;
    ByteArrayOutputStream log = new ByteArrayOutputStream();
    System.setErr(new PrintStream(log, true, UTF_8));
    try {
      assertThat(answer(JwtLogin.ofJwks(url), token(first))).isEqualTo("Login unavailable");
    } finally {
      System.setErr(original);
    }

    assertThat(log.toString(UTF_8)).contains("nobody can log in").doesNotContain("hunter2", "eyJ");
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
    return new JwtLogin(new PublishedKeys(url, timing), null, null);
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

  private static String token(ECKey key) throws JOSEException {
    JWSHeader header = new JWSHeader.Builder(JWSAlgorithm.ES256).keyID(key.getKeyID()).build();
    return sign(header, alice(), new ECDSASigner(key));
  }
}
