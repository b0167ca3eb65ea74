package io.github.ulda4j.examples.notes;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.storage.InMemoryStorage;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.security.MessageDigest;
import java.util.HexFormat;
import org.eclipse.jetty.server.Server;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class NotesAppTest {
  private static final HttpClient HTTP = HttpClient.newHttpClient();
  private static Server server;

  @BeforeAll
  static void start() throws Exception {
    server = NotesApp.start("127.0.0.1", 0, InMemoryStorage::new);
  }

  @AfterAll
  static void stop() throws Exception {
    server.stop();
  }

  @Test
  void servesThePageUnderAStrictPolicy() throws Exception {
    HttpResponse<String> page = get("");

    assertThat(page.body()).contains("<title>Notes</title>", "src=\"js/start.js\"");
    assertThat(page.headers().firstValue("Content-Security-Policy").orElseThrow())
        .startsWith("default-src 'none';")
        .doesNotContain("unsafe", "*");
  }

  @Test
  void servesItsModulesAsJavaScript() throws Exception {
    HttpResponse<String> module = get("js/main.js");

    assertThat(module.statusCode()).isEqualTo(200);
    assertThat(module.headers().firstValue("Content-Type").orElseThrow()).contains("javascript");
  }

  @Test
  void aCachedFileIsConfirmedByItsContentAndNeverByItsDate() throws Exception {
    HttpResponse<String> module = get("js/main.js");
    byte[] hash = MessageDigest.getInstance("SHA-256").digest(module.body().getBytes(UTF_8));
    String tag = '"' + HexFormat.of().formatHex(hash) + '"';

    assertThat(module.headers().allValues("ETag")).containsExactly(tag);
    assertThat(module.headers().allValues("Cache-Control")).containsExactly("no-cache");
    assertThat(get("js/main.js", "If-None-Match", "W/" + tag).statusCode()).isEqualTo(304);
    assertThat(get("js/dom.js", "If-None-Match", tag).statusCode()).isEqualTo(200);
    assertThat(get("js/main.js", "If-Modified-Since", "Fri, 01 Jan 2100 00:00:00 GMT").body())
        .isEqualTo(module.body());
  }

  @Test
  void answersASocketIoHandshake() throws Exception {
    assertThat(get("socket.io/?EIO=4&transport=polling").body()).startsWith("0{").contains("sid");
  }

  @Test
  void servesNeitherListingsNorTheRestOfTheClassPath() throws Exception {
    assertThat(get("js/").statusCode()).isEqualTo(404);
    assertThat(get("simplelogger.properties").statusCode()).isEqualTo(404);
  }

  @Test
  void aLinkWhoseHashSignWasEscapedGetsAPlainMessage() throws Exception {
    assertThat(get("%231.abc").body()).isEqualTo("This link is damaged. Ask for it again.");
  }

  private static HttpResponse<String> get(String path) throws Exception {
    return get(path, "Accept", "*/*");
  }

  private static HttpResponse<String> get(String path, String header, String value)
      throws Exception {
    return HTTP.send(
        HttpRequest.newBuilder(server.getURI().resolve(path)).header(header, value).build(),
        HttpResponse.BodyHandlers.ofString());
  }
}
