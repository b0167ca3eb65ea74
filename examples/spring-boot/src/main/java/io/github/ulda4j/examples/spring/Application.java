package io.github.ulda4j.examples.spring;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.scheduling.annotation.EnableScheduling;

/** Starts the application. */
@SpringBootApplication
@EnableScheduling
public class Application {
  /** Takes Spring Boot's usual arguments, such as {@code --spring.datasource.url}. */
  public static void main(String[] args) {
    SpringApplication.run(Application.class, args);
  }
}
