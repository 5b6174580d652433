# Each invoice PDF that arrives by mail is saved and posted to an API. README.md sets up the two connections.
id: invoices
title: File the invoices that arrive by mail
retries: 3
collaborators: [accounts@example.com]
triggers:
  - id: invoice-mail
    description: Invoice mails
    imap: {connection: office, query: "subject:(invoice OR 請求書) has:attachment"}
    filter: &pdfs attachments | selectattr("type", "eq", "application/pdf") | list
steps:
  - save: {file: item, folder: 'received/{{ run.due_at | date("%Y-%m") }}'}
    for_each: *pdfs
  - http:
      url: /invoices
      connection: billing
      headers: {Idempotency-Key: "{{ run.key }}-{{ item.file }}"}
      form: {sender: "{{ from }}", subject: "{{ subject }}"}
      files: {document: item}
    for_each: *pdfs
