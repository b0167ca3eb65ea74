package io.github.ulda4j.examples.spring;

import static io.github.ulda4j.examples.spring.RunningApplication.PASSWORD;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.testkit.ClientBuilder;
import io.github.ulda4j.testkit.UldaClient;
import java.net.CookieManager;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.util.ArrayList;
import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** One person's browser, with its own cookies. */
final class Device {
  final String name;
  private final RunningApplication application;
  private final CookieManager cookies = new CookieManager();
  private final HttpClient http = HttpClient.newBuilder().cookieHandler(cookies).build();

  Device(RunningApplication application, String name) {
    this.application = application;
    this.name = name;
  }

  String credentials(String password) {
    return "username=%s&password=%s"
        .formatted(URLEncoder.encode(name, UTF_8), URLEncoder.encode(password, UTF_8));
  }

  Device logIn() {
    assertThat(send("POST", "login", credentials(PASSWORD)).statusCode()).isEqualTo(204);
    return this;
  }

  String tenant() {
    return application.bean(Members.class).named(name).orElseThrow().tenant();
  }

  ClientBuilder client() {
    return UldaClient.builder(application.uri())
        .header(
            "Cookie",
            cookies.getCookieStore().getCookies().stream()
                .map(cookie -> cookie.getName() + "=" + cookie.getValue())
                .collect(joining("; ")));
  }

  UldaClient connect() {
    return application.connect(client());
  }

  /** Lists the IDs of the tenant's records, page by page. */
  List<Long> records() {
    List<Long> ids = new ArrayList<>();
    for (String route = "records"; route != null; ) {
      JsonNode page = json("GET", route);
      page.get("records").forEach(record -> ids.add(Long.valueOf(record.get("id").stringValue())));
      JsonNode cursor = page.get("cursor");
      route = cursor.isNull() ? null : "records?cursor=" + cursor.stringValue();
    }
    return ids;
  }

  long clearOrphan(long id) {
    return json("POST", "orphans?id=" + id).get("deleted").longValue();
  }

  int status(String method, String route) {
    return send(method, route, "").statusCode();
  }

  JsonNode json(String method, String route) {
    HttpResponse<String> response = send(method, route, "");
    assertThat(response.statusCode()).as(response.body()).isEqualTo(200);
    return JsonMapper.shared().readTree(response.body());
  }

  HttpResponse<String> send(String method, String route, String form) {
    return send(method, route, form, send("GET", "csrf", "", "").body());
  }

  HttpResponse<String> send(String method, String route, String form, String csrfToken) {
    HttpRequest request =
        HttpRequest.newBuilder(application.uri().resolve(route))
            .header("X-CSRF-TOKEN", csrfToken)
            .header("Content-Type", "application/x-www-form-urlencoded")
            .method(method, BodyPublishers.ofString(form))
            .build();
    return http.sendAsync(request, BodyHandlers.ofString()).join();
  }
}
