package io.github.ulda4j.spring;

import io.github.ulda4j.testkit.ClientBuilder;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;

/** Keeps a session's cookie, and follows no redirect. */
final class Browser {
  private static final HttpClient HTTP = HttpClient.newHttpClient();

  private final TestApplication application;
  private String cookie = "none=";

  Browser(TestApplication application) {
    this.application = application;
  }

  /** Logs in by the form, which must not ask for a CSRF token. */
  static Browser of(String user, TestApplication application) throws Exception {
    Browser browser = new Browser(application);
    browser.logIn(user);
    return browser;
  }

  /** Returns where the login leads. */
  String logIn(String user) throws Exception {
    return location(
        send("POST", application.uri().resolve("/login?password=right&username=" + user)));
  }

  void logOut(TestApplication server) throws Exception {
    send("POST", server.uri().resolve("/logout"));
  }

  HttpResponse<String> get(String path) throws Exception {
    return send("GET", application.uri().resolve(path));
  }

  ClientBuilder client() {
    return application.client().header("Cookie", cookie);
  }

  static String location(HttpResponse<?> response) {
    return response.headers().firstValue("Location").orElseThrow();
  }

  private HttpResponse<String> send(String method, URI uri) throws Exception {
    HttpResponse<String> response =
        HTTP.send(
            HttpRequest.newBuilder(uri)
                .method(method, HttpRequest.BodyPublishers.noBody())
                .header("Cookie", cookie)
                .header("Accept", "text/html")
                .build(),
            BodyHandlers.ofString());
    response.headers().firstValue("Set-Cookie").ifPresent(set -> cookie = set.split(";")[0]);
    return response;
  }
}
