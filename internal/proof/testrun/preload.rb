# frozen_string_literal: true

# RSpec loads this through SPEC_OPTS. It reports in Jest's format, and leaves the
# project's own formatters as they are.
unless ENV["REMIT_RSPEC_FOUND"]
  ENV["REMIT_RSPEC_FOUND"] = "1" # an RSpec that the specs start is not the one being measured
  owner = Process.pid
  at_exit do
    next unless Process.pid == owner

    require "json"
    examples = RSpec.world.all_examples.select { |example| example.execution_result.status }
    files = examples.group_by { |example| example.metadata[:rerun_file_path] || example.file_path }.map do |file, group|
      results = group.map do |example|
        error = example.execution_result.exception
        {
          title: example.full_description.scrub, status: example.execution_result.status,
          location: { line: example.metadata[:line_number] }, failureMessages: error ? [error.message.scrub] : []
        }
      end
      { name: File.expand_path(file), assertionResults: results }
    end
    File.write(File.join(__dir__, "rspec-#{owner}.json"), JSON.generate(testResults: files))
  end
end
