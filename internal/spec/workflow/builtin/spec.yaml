version: 1
description: Work out a specification, which a person approves. No code is written.
document: specs/{intent}.md
phases:
  - name: intake
    guide: State the problem and the goals in the user's terms, without a solution.
    write: [document]
    tools: [write_to_file, edit_file]
    sections: [Problem, Goals]
  - name: clarify
    guide: >-
      List what is unclear as "- [ ] question". Ask the user each one with
      ask_user, write down the answer and tick it. If nothing is unclear, say so.
    write: [document]
    tools: [write_to_file, edit_file]
    sections: [Questions]
    checks: [settled]
  - name: analyze
    guide: Read the code. Write down what exists, what would change, and the risks.
    write: [document]
    sections: [Analysis]
  - name: draft
    guide: Write the requirements, and acceptance criteria that can be checked.
    write: [document]
    tools: [write_to_file, edit_file]
    sections: [Requirements, Acceptance criteria]
  - name: validate
    guide: Fix gaps and contradictions. A person then approves the final text.
    write: [document]
    tools: [write_to_file, edit_file]
    sections: [Problem, Goals, Questions, Analysis, Requirements, Acceptance criteria]
    checks: [settled, approval]
