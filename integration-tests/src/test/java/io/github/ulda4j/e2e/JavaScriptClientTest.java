package io.github.ulda4j.e2e;

import static io.github.ulda4j.e2e.Rig.outcome;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.crypto.ECDSASigner;
import com.nimbusds.jose.jwk.Curve;
import com.nimbusds.jose.jwk.ECKey;
import com.nimbusds.jose.jwk.JWKSet;
import com.nimbusds.jose.jwk.gen.ECKeyGenerator;
import com.nimbusds.jwt.JWTClaimsSet;
import com.nimbusds.jwt.SignedJWT;
import com.sun.net.httpserver.HttpServer;
import io.github.ulda4j.CloseReason;
import io.github.ulda4j.jetty.JwtLogin;
import java.io.BufferedReader;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The manual's client for a token login, on the real socket.io-client. */
class JavaScriptClientTest {
  /** The profile "browser" installs the library here, for the notebook. */
  private static final Path PACKAGE = Path.of("../examples/notes");

  /** What the manual leaves to the application. */
  private static final String APPLICATION =
      """
      import { io } from 'socket.io-client';
      import { Decoder as WideDecoder, Encoder } from 'socket.io-parser';
      let [, url, tokenUrl, cached] = process.argv;
      async function getToken({ refresh }) {
        if (refresh) {
          const answer = await fetch(tokenUrl);
          if (!answer.ok) throw new Error('the refresh failed');
          cached = await answer.text();
        }
        return cached;
      }
      """;

  @RegisterExtension final Rig rig = new Rig();
  private final HttpServer provider = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
  private final ECKey key = new ECKeyGenerator(Curve.P_256).generate();
  private Process node;
  private BufferedReader output;

  JavaScriptClientTest() throws Exception {}

  @BeforeAll
  static void requireTheLibrary() {
    assumeTrue(
        Files.isDirectory(PACKAGE.resolve("node_modules/socket.io-client")),
        "socket.io-client is installed only with -Pbrowser");
  }

  @AfterEach
  void stop() throws InterruptedException {
    provider.stop(0);
    node.destroyForcibly().waitFor();
  }

  @Test
  void itOutlastsAnOutageOfTheKeysAnExpiredTokenAFailedRefreshAndAnExpiry() throws Exception {
    URI keys = serveAfterOneFailure("/keys", () -> new JWKSet(key).toString());
    URI tokens = serveAfterOneFailure("/token", () -> token(4));
    provider.start();
    rig.with(
        builder ->
            builder.connectionPolicy(JwtLogin.ofJwks(keys).withIssuer("us").withAudience("notes")));

    start(tokens, token(-60));

    assertThat(nextLine()).isEqualTo("connected");
    assertThat(rig.log.text()).containsSubsequence("HTTP 503", "its exp has passed");
    assertThat(nextLine()).isEqualTo("connected");
    assertThat(rig.closes()).contains(CloseReason.EXPIRED);
  }

  @Test
  void itRefreshesAnInvalidTokenOnceAndThenAsksForANewLogin() throws Exception {
    URI tokens = serveAfterOneFailure("/token", () -> "still invalid");
    provider.start();
    rig.with(builder -> builder.connectionPolicy(JwtLogin.ofSecret("x".repeat(32))));

    start(tokens, "invalid");

    assertThat(nextLine()).isEqualTo("Log in again: Invalid token");
    Rig.eventually(
        () -> assertThat(rig.closes()).filteredOn(CloseReason.REFUSED::equals).hasSize(2));
  }

  private URI serveAfterOneFailure(String path, Supplier<String> body) {
    AtomicBoolean failing = new AtomicBoolean(true);
    provider.createContext(
        path,
        exchange -> {
          exchange.sendResponseHeaders(failing.getAndSet(false) ? 503 : 200, 0);
          exchange.getResponseBody().write(body.get().getBytes(UTF_8));
          exchange.close();
        });
    return URI.create("http://127.0.0.1:" + provider.getAddress().getPort() + path);
  }

  private String token(int secondsLeft) {
    JWTClaimsSet claims =
        new JWTClaimsSet.Builder()
            .subject("ann")
            .issuer("us")
            .audience("notes")
            .claim("exp", Instant.now().getEpochSecond() + secondsLeft)
            .build();
    SignedJWT token = new SignedJWT(new JWSHeader(JWSAlgorithm.ES256), claims);
    try {
      token.sign(new ECDSASigner(key));
    } catch (JOSEException e) {
      throw new AssertionError(e);
    }
    return token.serialize();
  }

  private void start(URI tokens, String firstToken) throws Exception {
    String manual =
        Stream.of(Files.readString(Path.of("../docs/clients.md")).split("```(js)?"))
            .filter(block -> block.contains("await getToken"))
            .findFirst()
            .orElseThrow();
    String script = APPLICATION + manual + "socket.on('connect', () => console.log('connected'));";
    String url = "http://127.0.0.1:" + rig.server().port();
    node =
        new ProcessBuilder(
                "node", "--input-type=module", "-e", script, url, tokens.toString(), firstToken)
            .directory(PACKAGE.toFile())
            .redirectErrorStream(true)
            .start();
    output = node.inputReader(UTF_8);
  }

  private String nextLine() throws Exception {
    CompletableFuture<String> line = new CompletableFuture<>();
    rig.inBackground(() -> line.complete(output.readLine()));
    return outcome(line);
  }
}
