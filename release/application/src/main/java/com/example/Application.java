package com.example;

import io.github.ulda4j.admin.Administration;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;

/** Serves records, and erases a user's when the account closes. */
@SpringBootApplication
public class Application {
  private final Administration records;

  Application(Administration records) {
    this.records = records;
  }

  public static void main(String[] args) {
    SpringApplication.run(Application.class, args);
  }

  long closeAccount(String name) {
    return records.erase(name);
  }
}
