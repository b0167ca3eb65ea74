package io.github.ulda4j.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.crypto.ECDSASigner;
import com.nimbusds.jose.crypto.MACSigner;
import com.nimbusds.jose.jwk.Curve;
import com.nimbusds.jose.jwk.ECKey;
import com.nimbusds.jose.jwk.JWKSet;
import com.nimbusds.jose.jwk.gen.ECKeyGenerator;
import com.nimbusds.jwt.JWTClaimsSet;
import com.nimbusds.jwt.SignedJWT;
import com.sun.net.httpserver.HttpServer;
import io.github.ulda4j.admin.Administration;
import io.github.ulda4j.jetty.Admission;
import io.github.ulda4j.jetty.ConnectionPolicy;
import io.github.ulda4j.storage.InMemoryStorage;
import io.github.ulda4j.storage.OwnerUsage;
import io.github.ulda4j.testkit.ClientBuilder;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.UldaClient;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Bean;

@ExtendWith(OutputCaptureExtension.class)
class JwtTest {
  private static final String SECRET = "a secret of thirty-two bytes or more";

  @RegisterExtension
  final TestApplication application = new TestApplication().with(InMemoryStorage.class);

  static class OnlyAnn {
    @Bean
    ConnectionPolicy onlyAnn() {
      return handshake ->
          handshake.user().getName().equals("ann")
              ? Admission.accept()
              : Admission.refuse("Only Ann");
    }
  }

  @Test
  void aSecretRequiresATokenOfTheIssuerAndAudienceWhoseSubjectOwnsTheRecords() throws Exception {
    application
        .with(OnlyAnn.class)
        .start("ulda.jwt.secret=" + SECRET, "ulda.jwt.issuer=us", "ulda.jwt.audience=notes");

    try (UldaClient ann = bearer("ann", "us", "notes").connect()) {
      ann.create(OwnedRecord.random());
    }
    assertThat(application.bean(Administration.class).usage("ann").records()).isOne();
    assertThatThrownBy(application.client()::connect).hasMessageContaining("Missing token");
    assertThatThrownBy(bearer("ann", "them", "notes")::connect)
        .hasMessageContaining("Invalid token");
    assertThatThrownBy(bearer("ann", "us", "mail")::connect).hasMessageContaining("Invalid token");
    assertThatThrownBy(bearer("bob", "us", "notes")::connect).hasMessageContaining("Only Ann");
  }

  @ParameterizedTest
  @ValueSource(strings = {"ULDA_JWKS_URL", "ULDA_JWT_JWKS_URL", "ULDA_JWT_JWKSURL"})
  void publishedKeysCheckTokensAndOwnershipCanStayOff(String variable) throws Exception {
    ECKey key = new ECKeyGenerator(Curve.P_256).generate();
    byte[] published = new JWKSet(key).toString().getBytes(UTF_8);
    HttpServer provider = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
    provider.createContext(
        "/",
        exchange -> {
          exchange.sendResponseHeaders(200, published.length);
          exchange.getResponseBody().write(published);
          exchange.close();
        });
    provider.start();
    try {
      application
          .withVariable(variable, "http://127.0.0.1:" + provider.getAddress().getPort() + "/keys")
          .start("ulda.jwt.issuer=any", "ulda.jwt.audience=any", "ulda.ownership=false");
      SignedJWT token =
          new SignedJWT(
              new JWSHeader(JWSAlgorithm.ES256), new JWTClaimsSet.Builder().subject("ann").build());
      token.sign(new ECDSASigner(key));

      try (UldaClient ann = application.client().auth("token", token.serialize()).connect()) {
        ann.create(OwnedRecord.random());
      }
      assertThat(application.bean(Administration.class).usage("ann").records()).isZero();
      assertThatThrownBy(bearer("ann", "us", "notes")::connect)
          .hasMessageContaining("Invalid token");
    } finally {
      provider.stop(0);
    }
  }

  @Test
  void theSecretMayBeInAFileThatAVariableNames(@TempDir Path directory) throws Exception {
    Path file = Files.writeString(directory.resolve("secret"), SECRET + "\n");

    application.withVariable("ULDA_JWT_SECRET_FILE", file.toString()).start();

    assertThatOnlyATokenLogsInAndOwns();
  }

  @ParameterizedTest
  @CsvSource({"'', '%s\n'", "'', '\"%s\"\r'", "'\uFEFF', %s"})
  void theSecretsVariableIsReadAsTheStandAloneServerReadsIt(String mark, String form)
      throws Exception {
    application.withVariable(mark + "ULDA_JWT_SECRET", form.formatted(SECRET)).start();

    assertThatOnlyATokenLogsInAndOwns();
  }

  @Test
  void theLogSaysThatAVariableHasTurnedTheLoginOn(CapturedOutput log) {
    application
        .withVariable("ULDA_JWT_SECRET", SECRET)
        .start("logging.level.io.github.ulda4j=info");

    assertThat(log).contains("Every client needs a token").doesNotContain(SECRET);
  }

  @Test
  void severalIssuersAndAudiencesAreListsAndTheIssuersUsersAreKeptApart() throws Exception {
    application.start(
        "ulda.jwt.secret=" + "new ".repeat(9),
        "ulda.jwt.previous-secret=" + SECRET,
        "ulda.jwt.issuer[0]=us",
        "ulda.jwt.issuer[1]=Acme, Inc.",
        "ulda.jwt.audience=notes,mail",
        "ulda.jwt.plain-names=us");

    try (UldaClient ours = bearer("ann", "us", "notes").connect();
        UldaClient theirs = bearer("ann", "Acme, Inc.", "mail").connect()) {
      ours.create(OwnedRecord.random());
      theirs.create(OwnedRecord.random());
    }

    assertThat(application.bean(Administration.class).listUsage(null, 10).items())
        .map(OwnerUsage::owner)
        .containsExactlyInAnyOrder("ann", "Acme, Inc.|ann");
  }

  @ParameterizedTest
  @CsvSource({
    "ULDA_JWKS_URI, http://127.0.0.1/hunter2, 'ULDA_JWKS_URI is set, but there is no login'",
    "ULDA_JWKS_URL, http://127.0.0.1/hunter2, set ulda.jwt.issuer to yours",
    "ULDA_JWT_SECRET_FILE, hunter2, there is no such file",
    "TZ, 'UTC\rULDA_JWT_SECRET=hunter2', TZ: it runs on into the next variable"
  })
  void aVariableThatMeansALoginNeverLeavesTheServerOpen(
      String name, String value, String problem, CapturedOutput log) {
    assertThatThrownBy(application.withVariable(name, value)::start);

    assertThat(log).containsSubsequence("Description:", problem).doesNotContain("hunter2");
  }

  @Test
  void aVariableAndAPropertyThatNameDifferentKeysFailTheStart() {
    application.withVariable("ULDA_JWKS_URL", "http://127.0.0.1/new");

    assertThatThrownBy(() -> application.start("ulda.jwt.jwks-url=http://127.0.0.1/old"))
        .hasStackTraceContaining("ulda.jwt.jwks-url and ULDA_JWKS_URL differ");
  }

  @ParameterizedTest
  @CsvSource({
    "ulda.jwt.secret=hunter2, at least 32 bytes",
    "ulda.jwt.secret=, ulda.jwt.secret",
    "ulda.jwt.secret=${A_VARIABLE_THAT_THIS_DEPLOYMENT_LACKS}, placeholder",
    "ulda.jwt.issuer=us, there is no login",
    "ulda.jwt.secret=@/run/secrets/hunter2_jwt_secret_for_login, only refers to a secret",
    "ulda.jwt.secrte=hunter2, no property ulda.jwt.secrte"
  })
  void aLoginThatCannotWorkFailsTheStartWithoutLoggingTheSecret(
      String property, String problem, CapturedOutput log) {
    assertThatThrownBy(() -> application.start(property));

    assertThat(log).containsSubsequence("Description:", problem).doesNotContain("hunter2");
  }

  private void assertThatOnlyATokenLogsInAndOwns() throws Exception {
    assertThatThrownBy(application.client()::connect).hasMessageContaining("Missing token");
    try (UldaClient ann = bearer("ann", "us", "notes").connect()) {
      ann.create(OwnedRecord.random());
    }
    assertThat(application.bean(Administration.class).usage("ann").records()).isOne();
  }

  private ClientBuilder bearer(String subject, String issuer, String audience) throws Exception {
    SignedJWT token =
        new SignedJWT(
            new JWSHeader(JWSAlgorithm.HS256),
            new JWTClaimsSet.Builder().subject(subject).issuer(issuer).audience(audience).build());
    token.sign(new MACSigner(SECRET));
    return application.client().auth("token", token.serialize());
  }
}
